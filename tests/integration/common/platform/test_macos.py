"""The branches for macOS, on Linux: its calls are faked, and those that it lacks are removed."""

import errno
import fcntl
import os
import stat
import sys
from pathlib import Path

import pytest
from counterchain import CounterchainError
from counterchain.common.platform import metadata, syncing, system
from counterchain.common.storage.files import File
from support.trees import contents, make, said

FULLFSYNC, GETPATH = 51, 50
LACKS = "O_TMPFILE O_PATH copy_file_range getxattr listxattr setxattr removexattr"


class Mac:
    refusal = 0

    def __init__(self):
        self.syncs = []

    def fcntl(self, fd, command, buffer=None):
        if command == GETPATH:
            return os.fsencode(os.readlink(f"/proc/self/fd/{fd}")).ljust(len(buffer), b"\0")
        assert command == FULLFSYNC
        if self.refusal:
            raise OSError(self.refusal, os.strerror(self.refusal))
        return self.fsync(fd, "full")

    def fsync(self, fd, how="plain"):
        self.syncs.append(f"{how} {'folder' if stat.S_ISDIR(os.fstat(fd).st_mode) else 'file'}")


@pytest.fixture(autouse=True)
def mac(monkeypatch, tmp_path, key_file):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(b"plain")
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(system, "NAME", "macOS")
    for name in LACKS.split():
        monkeypatch.delattr(os, name)
    monkeypatch.delattr(fcntl, "F_SETPIPE_SZ")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "F_GETPATH", GETPATH, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", (mac := Mac()).fcntl)
    monkeypatch.setattr(os, "fsync", mac.fsync)
    syncing._sync_file_range.cache_clear()
    yield mac
    syncing._sync_file_range.cache_clear()


@pytest.mark.parametrize("refusal", [0, errno.ENOTSUP, errno.EINVAL, errno.ENOTTY])
def test_a_sync_is_full_unless_the_file_system_has_none(mac, refusal):
    mac.refusal, how = refusal, "plain" if refusal else "full"
    said("encrypt -k my.key plain -o sealed")
    assert mac.syncs == [f"{how} file", f"{how} file", f"{how} folder"]
    assert sorted(os.listdir()) == ["my.key", "plain", "sealed"]


def test_a_full_sync_that_fails_is_an_error(mac):
    mac.refusal = errno.EIO
    assert "Input/output error" in said("encrypt -k my.key plain -o sealed", status=1)
    assert sorted(os.listdir()) == ["my.key", "plain"]


def test_a_tree_shares_its_full_syncs_and_is_rekeyed(mac):
    make("tree", {f"sub/{number}": b"x" * number for number in range(40)} | {"link": "sub"})
    said("encrypt -k my.key --recursive tree -o vault")
    assert mac.syncs.count("plain file") > 60
    assert mac.syncs[-1].startswith("full")
    said("keygen -o new.key")
    said("rekey -k my.key --to-key new.key --recursive vault")
    said("decrypt -k new.key --recursive vault -o back")
    assert contents("back") == contents("tree")


def test_a_raw_drive_is_refused_and_other_character_devices_are_not(monkeypatch):
    said("encrypt -k my.key plain -o /dev/null")
    monkeypatch.setattr(metadata, "name_of", lambda fd: "/dev/rdisk4")
    assert "not available on macOS" in said("encrypt -k my.key plain -o /dev/null", status=1)


def test_a_replaced_input_is_caught_and_a_touched_one_is_not():
    with File("plain").open_input() as source:
        os.chmod("plain", os.stat("plain").st_mode)  # As when Finder sets an attribute.
        source.check_unchanged()
        Path("other").write_bytes(b"other")
        os.replace("other", "plain")
        with pytest.raises(CounterchainError, match="changed while"):
            source.check_unchanged()

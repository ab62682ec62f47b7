"""What is synced and when, and what a sync that fails leaves behind."""

import errno
import os
import stat
from pathlib import Path

import pytest
from counterchain import CounterchainError, open_disk
from counterchain.common.platform import hidden_file, syncing
from counterchain.common.platform.text_files import create_private
from support import reference
from support.commands import fail, run
from support.vectors import message

KEY, PLAIN = bytes(range(32)), message(40_000)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(PLAIN)


@pytest.fixture
def syncs(monkeypatch):
    """Each synced inode, with the inode that `out` was at the time."""
    calls = []
    monkeypatch.setattr(os, "fsync", lambda fd: calls.append((os.fstat(fd).st_ino, inode("out"))))
    return calls


def inode(path):
    return os.stat(path).st_ino if os.path.exists(path) else None


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def fail_syncs(monkeypatch, number, when):
    def fsync(fd):
        if when(fd):
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", fsync)


def is_folder(fd):
    return stat.S_ISDIR(os.fstat(fd).st_mode)


@pytest.fixture(params=["encrypt_file", "encrypt_disk", "key"])
def write_out(request, one_thread):
    if request.param == "key":
        return lambda: create_private("out", "secret")
    return lambda: getattr(one_thread, request.param)("plain", "out", key=KEY)


@pytest.mark.parametrize("nameless", [True, False])
def test_the_data_comes_before_the_name_and_the_folder_after(
    write_out, syncs, nameless, monkeypatch
):
    if not nameless:
        monkeypatch.setattr(hidden_file, "_open_nameless", lambda *_: None)
    write_out()
    assert syncs[0] == (inode("out"), None)
    assert syncs[-1] == (inode("."), inode("out"))
    assert contents().keys() <= {"plain", "out", "out.ccdisk"}


def test_a_key_needs_no_hard_links(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EPERM, "as on FAT")

    monkeypatch.setattr(hidden_file, "_open_nameless", lambda *_: None)
    monkeypatch.setattr(os, "link", refuse)
    create_private("out", "secret")
    assert contents() == {"plain": PLAIN, "out": b"secret"}


def test_syncing_can_be_turned_off(one_thread, syncs):
    one_thread.encrypt_file("plain", "out", key=KEY, sync=False)
    one_thread.decrypt_file("out", "plain", key=KEY, sync=False)
    one_thread.encrypt_disk("plain", "out", key=KEY, sync=False)
    with open_disk("out", "r+b", key=KEY, sync=False) as disk:
        disk.write(b"new")
    with open("again", "wb") as file:
        one_thread.decrypt_disk("out", file, key=KEY, sync=False)
    assert (syncs, Path("again").read_bytes()) == ([], b"new" + PLAIN[3:])


@pytest.mark.skipif(not os.path.exists("/proc/self"), reason="needs Linux")
def test_a_file_object_is_synced_with_its_folder(one_thread, syncs):
    with open("out", "wb") as file:
        one_thread.encrypt_file("plain", file, key=KEY)
    assert [synced for synced, _ in syncs] == [inode("out"), inode(".")]


def test_new_folders_are_synced(syncs):
    syncing.make_folders("a/b")
    assert {synced for synced, _ in syncs} == {inode("."), inode("a")}


def test_a_long_output_is_written_back_as_it_grows(one_thread, monkeypatch):
    sizes = []
    monkeypatch.setattr(
        syncing, "_sync_file_range", lambda: lambda fd, _: sizes.append(os.fstat(fd).st_size)
    )
    os.truncate("plain", 4 * syncing.WRITE_BACK_BYTES)
    one_thread.encrypt_file("plain", "out", key=KEY)
    assert len(set(sizes)) >= 3


def test_a_folder_that_cannot_be_synced_will_do(write_out, monkeypatch):
    fail_syncs(monkeypatch, errno.EINVAL, is_folder)
    write_out()
    assert Path("out").read_bytes()


@pytest.mark.parametrize("when", [is_folder, lambda fd: not is_folder(fd)], ids=["folder", "file"])
def test_a_failed_sync_leaves_no_new_output(write_out, monkeypatch, when):
    fail_syncs(monkeypatch, errno.EIO, when)
    with pytest.raises(CounterchainError, match="cannot write out: Input/output"):
        write_out()
    assert contents() == {"plain": PLAIN}


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs Linux")
@pytest.mark.parametrize("call", ["encrypt_file", "encrypt_disk"])
def test_a_failed_sync_of_the_folder_puts_the_old_output_back(one_thread, monkeypatch, call):
    Path("out").write_bytes(old := message(syncing.WRITE_BACK_BYTES + 5))
    os.chmod("out", 0o640)
    before = os.stat("out")
    fail_syncs(monkeypatch, errno.EIO, lambda fd: is_folder(fd) and inode("out") != before.st_ino)
    with pytest.raises(CounterchainError, match="cannot write out: Input/output"):
        getattr(one_thread, call)("plain", "out", key=KEY)
    assert contents() == {"plain": PLAIN, "out": old}
    after = os.stat("out")
    assert (after.st_mode, after.st_mtime_ns) == (before.st_mode, before.st_mtime_ns)


def test_an_old_output_that_cannot_be_put_back_is_said_to_be_replaced(one_thread, monkeypatch):
    Path("out").write_bytes(b"old")
    old = inode("out")
    fail_syncs(monkeypatch, errno.EIO, lambda _: inode("out") != old)
    with pytest.raises(CounterchainError, match="out has the whole new result, but cannot be"):
        one_thread.encrypt_file("plain", "out", key=KEY)
    assert reference.read_file(Path("out").read_bytes(), KEY) == PLAIN
    assert contents().keys() == {"plain", "out"}


def test_every_job_takes_the_same_flags(key_file):
    for line in (
        "encrypt plain -o sealed",
        "decrypt sealed",
        "verify sealed",
        "disk encrypt plain -o image",
        "disk decrypt image",
        "disk read image",
        "disk write image plain --offset 0",
    ):
        run(*line.split(), "-k", key_file, "--no-sync", "--force", "--check", "all")
    run("raw", "encrypt", "--mode", "cc", "--key-file", key_file, "--no-sync", "--force")
    assert b"--force" not in run("verify", "--help").stdout
    assert "No such option" in fail("inspect", "sealed", "--force")

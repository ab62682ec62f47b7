"""An output gets the permissions that the shell's `>` would give it, and is private until then."""

import errno
import io
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from counterchain.common.platform import hidden_file

KEY = bytes(32)


@pytest.fixture(autouse=True, params=["nameless", "named"])
def here(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "named":
        monkeypatch.setattr(hidden_file, "_open_nameless", lambda *_: None)


@pytest.fixture
def write(one_thread):
    return lambda name: one_thread.encrypt_file(io.BytesIO(b"notes"), name, key=KEY)


def setfacl(*arguments):
    if not shutil.which("setfacl") or subprocess.run(["setfacl", *arguments]).returncode:
        pytest.skip("needs setfacl, and a file system with ACLs")


def acl(path):
    return subprocess.check_output(["getfacl", "-cnE", path], text=True).split()


def mode(path):
    return os.stat(path).st_mode & 0o777


def refusing(number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    return refuse


def test_the_umask_counts_and_is_never_set(write, monkeypatch):
    umask = os.umask(0o027)
    try:
        with monkeypatch.context() as patch:
            patch.delattr(os, "umask")
            write("out")
    finally:
        os.umask(umask)
    assert (mode("out"), os.listdir()) == (0o640, ["out"])


def test_a_new_output_takes_the_default_acl_only_once_it_is_whole(one_thread):
    class Looking(io.BytesIO):
        def read(self, size):
            assert all(mode(name) == 0o600 for name in os.listdir())
            return super().read(size)

    setfacl("-d", "-m", "u:12345:rw,g::-,o::-", ".")
    one_thread.encrypt_file(Looking(b"notes"), "out", key=KEY)
    Path("usual").touch()
    assert acl("out") == acl("usual")
    assert {"user:12345:rw-", "mask::rw-", "other::---"} <= set(acl("out"))


@pytest.mark.parametrize("entries", ["u:23456:r,g::-,o::-", "o::-"])
def test_a_replaced_file_keeps_its_own_acl_or_its_lack_of_one(write, entries):
    Path("out").touch()
    setfacl("-m", entries, "out")
    setfacl("-d", "-m", "u:12345:rw", ".")
    before = acl("out")
    write("out")
    assert acl("out") == before


def test_a_group_that_cannot_be_kept_gets_nothing_from_the_acl(write, monkeypatch):
    Path("out").touch()
    setfacl("-m", "u:12345:r,g::r", "out")
    monkeypatch.setattr(os, "fchown", refusing(errno.EPERM))
    write("out")
    assert {"user:12345:r--", "group::---", "mask::r--"} <= set(acl("out"))


@pytest.mark.parametrize("number", [errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS])
def test_storage_without_permissions_will_do(write, monkeypatch, number):
    for call in "fchmod", "fchown", "getxattr", "setxattr":
        monkeypatch.setattr(os, call, refusing(number), raising=False)
    write("out")
    first = Path("out").read_bytes()
    write("out")
    assert Path("out").read_bytes() != first

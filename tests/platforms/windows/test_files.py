"""Files, folders, pipes and the console, with the promises that they have on Linux."""

import _winapi
import ctypes
import errno
import io
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import counterchain
import pytest
from counterchain import CounterchainError
from counterchain.common.platform import filesystem, locks
from counterchain.common.platform.folder import Folder
from counterchain.common.storage import inputs
from counterchain.common.storage.file_objects import FileObject
from counterchain.common.storage.files import File
from support.commands import wait_until
from support.trees import contents, make, modes_and_times, said

PLAIN = b"\r\n\n\x1a\r" + random.Random(0).randbytes(1_300_000)
PROGRAM = [sys.executable, "-m", "counterchain"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, key_file):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(PLAIN)
    Path("sealed").write_bytes(counterchain.encrypt(PLAIN, key="my.key"))


def opened(path, key="my.key"):
    return counterchain.decrypt(Path(path).read_bytes(), key=key)


def new_names():
    return set(os.listdir()) - {"my.key", "plain", "sealed"}


def acl_of(path):
    security, text = ctypes.windll.advapi32, ctypes.c_wchar_p()
    found, size = ctypes.create_string_buffer(4096), ctypes.c_ulong()
    assert security.GetFileSecurityW(path, 4, found, len(found), ctypes.byref(size))
    as_text = security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    assert as_text(found, 1, 4, ctypes.byref(text), None)
    return text.value


def test_a_file_is_encrypted_checked_and_read_in_parts():
    said("encrypt -k my.key plain -o é×.cc")
    said("verify -k my.key é×.cc")
    said("inspect é×.cc")
    said("decrypt -k my.key é×.cc -o back")
    assert Path("back").read_bytes() == opened("é×.cc") == PLAIN
    said("decrypt -k my.key é×.cc --offset 2 --length 9 -o back")
    assert Path("back").read_bytes() == PLAIN[2:11]
    assert new_names() == {"é×.cc", "back"}


def test_pipes_are_binary_and_messages_are_utf_8():
    def run(*words, input=b""):
        return subprocess.run([*PROGRAM, *words], input=input, capture_output=True)

    sealed = run("encrypt", "-k", "my.key", input=PLAIN).stdout
    assert counterchain.decrypt(sealed, key="my.key") == PLAIN
    refusal = run("decrypt", "-k", "my.key", "→µ").stderr.decode()
    assert re.fullmatch(r"error: cannot read →µ: [^\r]*\nhint: check the path\n", refusal)


def test_a_reader_that_leaves_ends_the_command_quietly():
    with subprocess.Popen([*PROGRAM, "decrypt", "-k", "my.key", "sealed"], **PIPES) as process:
        assert process.stdout.read(5) == PLAIN[:5]
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_killed_job_leaves_nothing():
    with subprocess.Popen([*PROGRAM, "encrypt", "-k", "my.key", "-o", "out"], **PIPES) as process:
        process.stdin.write(PLAIN)  # More than a pipe holds, so the job has begun.
        process.stdin.flush()
        with pytest.raises(PermissionError):
            Path(wait_until(new_names).pop()).read_bytes()
        process.kill()
    wait_until(lambda: not new_names())


def test_a_passphrase_is_typed_unseen():
    typist = Path(__file__).with_name("typist.py")
    words = [sys.executable, typist, "pässwörd →", "encrypt", "-p", "plain", "-o", "out"]
    screen = subprocess.run(
        words, input=b"", capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW, check=True
    ).stdout.decode()
    assert re.fullmatch(
        r"\[encrypt to out\] Passphrase: +\[encrypt to out\] The same again: +", screen
    )
    assert counterchain.decrypt(Path("out").read_bytes(), passphrase="pässwörd →") == PLAIN


def test_a_key_is_private_and_never_replaced():
    said("keygen -o new.key")
    assert "WD" in acl_of("plain") or "BA" in acl_of("plain")
    # LA is this user, if that is the built-in administrator.
    assert set(re.findall(r";(\w\w)\)", acl_of("new.key"))) <= {"SY", "LA"}
    assert b"\r" not in (key := Path("new.key").read_bytes())
    assert "exists already" in said("keygen -o NEW.KEY", status=1)
    assert "is a key file" in said("encrypt -k my.key plain -o New.key", status=1)
    assert Path("new.key").read_bytes() == key
    private = acl_of("new.key")
    said("encrypt -k my.key plain -o new.key --force")
    assert acl_of("new.key") == private


def test_an_output_is_synced_before_and_after_it_takes_its_name(monkeypatch):
    seen, calls = [], sys.modules[filesystem.sync.__module__]
    flush = calls._flush
    monkeypatch.setattr(calls, "_flush", lambda it: seen.append(flush(it) and os.path.exists("a")))
    said("encrypt -k my.key plain -o a")
    assert seen == [False, True]

    def fail_once_named(_):
        if os.path.exists("b"):
            raise OSError(errno.EIO, "the disk has failed")

    monkeypatch.setattr(calls, "_flush", fail_once_named)
    assert "the disk has failed" in said("encrypt -k my.key plain -o b", status=1)
    assert new_names() == {"a"}


@pytest.mark.parametrize(
    ("number", "status"),
    [(1, 0), (50, 0), (64, 1), (1117, 1), (1295, 1)],
    ids=["no such call", "not supported", "share lost", "device failed", "over quota"],
)
def test_a_failed_flush_is_not_taken_for_an_unsupported_one(monkeypatch, number, status):
    def flush(_):
        raise ctypes.WinError(number)

    monkeypatch.setattr(sys.modules[filesystem.sync.__module__], "_flush", flush)
    said("encrypt -k my.key plain -o out", status=status)
    assert new_names() == (set() if status else {"out"})


def test_a_share_works_without_access_to_its_upper_folders(monkeypatch):
    def final_path(handle, path, size, flags):
        if not flags & 8:  # To normalise a path, a client opens each of its parts.
            raise ctypes.WinError(5)
        return real(handle, path, size, flags)

    real = (calls := sys.modules[filesystem.sync.__module__])._final_path
    monkeypatch.setattr(calls, "_final_path", final_path)
    make("tree", {"sub/a": b"a"})
    said("encrypt -k my.key --recursive tree -o vault")
    assert opened("vault/sub/a.cc") == b"a"


def test_a_key_on_a_mapped_drive_is_not_marked_for_removal(monkeypatch):
    calls = sys.modules[filesystem.sync.__module__]
    monkeypatch.setattr(calls, "path_of", lambda fd: r"\\?\UNC\server\share\new")
    os.close(filesystem.create("new", 0o600, None, secret=True))
    assert new_names() == {"new"}


def test_a_failure_keeps_the_old_file():
    Path("cut").write_bytes(Path("sealed").read_bytes()[:-1])
    Path("old").write_bytes(b"old")
    said("decrypt -k my.key cut -o old", status=1)
    with open("old"):
        assert "has it open" in said("decrypt -k my.key sealed -o old", status=1)
    assert "the same file" in said("encrypt -k my.key old -o OLD.", status=1)
    os.chmod("old", 0o444)
    said("decrypt -k my.key sealed -o old", status=1)
    assert (Path("old").read_bytes(), new_names()) == (b"old", {"cut", "old"})
    said("decrypt -k my.key sealed -o old --force")
    assert (Path("old").read_bytes(), os.access("old", os.W_OK)) == (PLAIN, False)


def test_nul_is_no_terminal():
    said("encrypt -k my.key plain -o NUL")
    said("encrypt -k my.key NUL -o empty")
    assert (opened("empty"), new_names()) == (b"", {"empty"})


@pytest.mark.parametrize("name", ["nul.cc", "aux.txt", "plain:stream", "what?"])
def test_a_name_that_would_lose_the_output_is_refused(name):
    assert f"cannot write {name}" in said("encrypt -k my.key sealed -o", name, status=1)
    assert not new_names()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("encrypt -k my.key . -o out", "--recursive"),
        ("encrypt -k my.key plain -o .", "--recursive"),
        ("encrypt -k my.key plain -o missing/out", "check the path"),
    ],
)
def test_a_wrong_path_gets_its_hint(line, words):
    assert words in said(line, status=1)


def test_a_shared_folder_is_refused_in_one_line():
    refusal = said("encrypt -k my.key plain -o out --cluster none --shared .", status=1)
    assert refusal == "error: a shared folder is not available on Windows; use Linux for it\n"


def test_a_drive_is_no_url(tmp_path):
    drive, rest = os.path.splitdrive(tmp_path.as_posix())
    said("decrypt -k my.key", f"{drive.lower()}/{rest}/sealed", "-o", f"file:///{drive}{rest}/a")
    assert Path("a").read_bytes() == PLAIN


@pytest.mark.parametrize("written", ["plain", "moved"])
def test_a_replaced_or_changed_input_is_caught(written):
    with File("plain").open_input() as source:
        os.rename("plain", "moved")
        source.check_unchanged()
        with open(written, "ab") as file:
            file.write(b"more")
        with pytest.raises(CounterchainError, match="changed while"):
            source.check_unchanged()


def test_salvage_keeps_what_is_authentic():
    Path("longer").write_bytes(Path("sealed").read_bytes() + b"junk")
    said("decrypt -k my.key --salvage sealed -o whole")
    said("decrypt -k my.key --salvage longer -o saved", status=1)
    assert Path("whole").read_bytes() == Path("saved").read_bytes() == PLAIN


def test_a_tree_is_mirrored_rekeyed_and_restored():
    tree = make("tree", {"a": b"", "sub/é→": PLAIN, "sub/none": None, "sub/deep/b": b"\n"})
    for number, path in enumerate([tree, *tree.rglob("*")]):
        os.utime(path, ns=(10**18, 10**18 + 100 * number))
    os.chmod(tree / "a", 0o444)
    for _ in range(2):
        said("encrypt -k my.key --recursive tree -o vault")
    assert "3 done before" in said("encrypt -k my.key --recursive --resume tree -o vault")
    said("keygen -o new.key")
    said("rekey -k my.key --to-key new.key --recursive vault sealed")
    assert opened("sealed", "new.key") == PLAIN
    said("decrypt -k my.key --recursive vault -o back", status=1)
    assert not [path for path in Path("back").rglob("*") if path.is_file()]
    said("decrypt -k new.key --recursive vault -o back")
    assert contents("back") == contents("tree")
    assert modes_and_times("back") == modes_and_times("tree")


def test_a_tree_refuses_names_that_are_reserved_or_differ_by_case():
    sealed = counterchain.encrypt(b"new", key="my.key")
    make("vault", {"dot..cc": sealed, "a.cc": sealed, "b.cc": sealed})
    make("back", {"A": b"old"})
    messages = said("decrypt -k my.key --recursive vault -o back", status=1)
    assert "does not allow" in messages and "spelt otherwise" in messages
    assert contents("back") == {"A": b"old", "b": b"new"}


def test_a_tree_may_have_long_paths():
    deep = os.path.join("d" * 100, "a" * 200)  # Wine tells no folder's path beyond 260.
    make(f"\\\\?\\{Path.cwd()}\\tree", {deep: b"deep"})
    said("encrypt -k my.key --recursive tree -o vault")
    assert opened(f"\\\\?\\{Path.cwd()}\\vault\\{deep}.cc") == b"deep"


def test_a_junction_is_left_out(monkeypatch):
    make(".", {"tree/a": b"a", "outside/b": b"b"})
    try:
        _winapi.CreateJunction(os.path.abspath("outside"), "tree/link")
    except OSError:  # Wine makes none.
        make("tree", {"link/b": b"b"})
        calls = sys.modules[filesystem.entries.__module__]
        monkeypatch.setattr(calls, "_is_link", lambda info: info.st_file_attributes & 0x10)
    assert "link is a link, and is left out" in said("encrypt -k my.key --recursive tree -o vault")
    assert os.listdir("vault") == ["a.cc"]


def test_locks_keep_out_only_those_who_ask():
    with open("plain", "rb") as one, open("plain", "rb") as other:
        locks.lock(one.fileno())
        assert not locks.try_lock(other.fileno(), shared=True)
        assert other.read() == PLAIN
        locks.unlock(one.fileno())
        assert locks.try_lock(other.fileno())
    make(".", {"tree/a": b"a", "vault": None})
    with Folder.at("vault").claimed():
        assert "another command" in said("encrypt -k my.key --recursive tree -o vault", status=1)
    said("encrypt -k my.key --recursive tree -o vault")


def test_a_stream_is_spooled(monkeypatch):
    monkeypatch.setattr(inputs, "_SPOOL_FROM", 1000)
    monkeypatch.setattr(sys.modules[filesystem.read_into.__module__], "_MOST", 500_000)
    spooled = FileObject(io.BytesIO(PLAIN)).open_input().spooled()
    spooled.store.read_into(7, part := memoryview(bytearray(1_200_000)))
    assert part == PLAIN[7:1_200_007]


def test_python_opens_files_and_disk_images(threads):
    with counterchain.open("new.cc", "wb", key="my.key") as file:
        file.write(PLAIN)
    with counterchain.open("new.cc", key="my.key") as file:
        file.seek(1_000_000)
        assert file.read() == PLAIN[1_000_000:]
    Path("disk").write_bytes(PLAIN[:8192])
    threads.encrypt_disk("disk", "image", key="my.key")
    with counterchain.open_disk("image", "r+b", key="my.key") as image:
        image.seek(500)
        image.write(b"\n" * 20)
    threads.decrypt_disk("image", "disk", key="my.key")
    assert Path("disk").read_bytes() == PLAIN[:500] + b"\n" * 20 + PLAIN[520:8192]
    assert new_names() == {"new.cc", "disk", "image", "image.ccdisk"}

"""`counterchain disk`, run as a user would."""

import os
import shutil
import subprocess

import pytest
from support.commands import fail, run
from support.vectors import message

PLAIN = message(3 << 20)
KEY = "-k", "my.key"


@pytest.fixture(autouse=True)
def folder(tmp_path, key_file, one_thread, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain").write_bytes(PLAIN)
    one_thread.encrypt_disk("plain", "image", key=key_file)
    return tmp_path


def tool(name, *arguments):
    if not (path := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin")):
        pytest.skip(f"{name} is not installed")
    return subprocess.run([path, *arguments], capture_output=True, check=True).stdout


def test_an_ext4_image_survives_a_write(folder):
    (folder / "files").mkdir()
    (folder / "files" / "note").write_bytes(note := b"." * 500 + b"meet at noon, by the gate")
    tool("mke2fs", "-q", "-t", "ext4", "-b", "4096", "-d", "files", "ext4", "16M")
    block = int(tool("debugfs", "-R", "bmap /note 0", "ext4"))
    (folder / "phrase").write_text("correct horse\n")
    secret = "--passphrase-file", "phrase"

    said = run("disk", "encrypt", "ext4", "-o", "locked", *secret).stderr.decode()
    assert "locked.ccdisk" in said
    assert "loses the data" in said
    assert os.path.getsize("locked") == 16 << 20
    assert b"noon" not in (folder / "locked").read_bytes()
    run("disk", "write", "locked", "--offset", 4096 * block + 508, *secret, input=b"dusk, at")
    run("disk", "decrypt", "locked", "-o", "again", *secret)

    tool("e2fsck", "-f", "-n", "again")
    assert tool("debugfs", "-R", "cat /note", "again") == note.replace(b"noon, by", b"dusk, at")


def test_ranges_go_in_and_out_of_files(folder):
    (folder / "patch").write_bytes(patch := os.urandom(1_500_001))
    run("disk", "write", "image", "--offset", 777, "patch", *KEY)
    run("disk", "read", "image", "--offset", 770, "--length", 1_500_020, "-o", "part", *KEY)
    wanted = PLAIN[:777] + patch + PLAIN[777 + len(patch) :]
    assert (folder / "part").read_bytes() == wanted[770:1_500_790]
    assert run("disk", "read", "image", *KEY).stdout == wanted


@pytest.mark.parametrize(
    ("typed", "size"),
    [("1M", 1 << 20), ("1MB", 10**6), ("3k", 3072), ("2kB", 2000), ("2 KiB", 2048), ("1_0", 10)],
)
def test_sizes_are_as_in_dd(typed, size):
    read = run("disk", "read", "image", "--offset", typed, "--length", typed, *KEY).stdout
    assert read == PLAIN[size : 2 * size]


def test_pipes_longer_than_what_is_held_in_memory(folder):
    size = 20 << 20
    run("disk", "encrypt", "-o", "big", "--sector-size", 4096, *KEY, input=bytes(size))
    run("disk", "write", "big", "--offset", 3, *KEY, input=message(size - 3))
    piped = (folder / "big").read_bytes()
    again = run("disk", "decrypt", "--side-file", "big.ccdisk", *KEY, input=piped).stdout
    assert again == bytes(3) + message(size - 3)


@pytest.mark.parametrize(
    ("arguments", "input", "wanted"),
    [
        ("write image --offset 1 plain", b"", "past the end"),
        ("write image --offset 1", PLAIN, "past the end"),
        ("write image --offset 99999999999999999999", b"x", "past the end"),
        ("write image --offset 0 image", b"", "same file"),
        ("read image --offset 3145720 --length 9", b"", "past the end"),
        ("read image --offset 1.5M", b"", "not a size such as"),
        ("read image --offset 1b", b"", "not a size such as"),
        ("read image --offset -1", b"", "not a size such as"),
        ("write image --offset 1G", b"x", "past the end"),
        ("read image -o image", b"", "same file"),
        ("read image -o my.key", b"", "same file"),
        ("read plain", b"", "plain.ccdisk is not there"),
        ("decrypt image -o image.ccdisk", b"", "same file"),
        ("decrypt -o out", b"", "--side-file"),
        ("decrypt --side-file image.ccdisk -o out", PLAIN[:-16], "shorter"),
        ("encrypt plain -o plain", b"", "same file"),
        ("encrypt plain -o my.key", b"", "same file"),
        ("encrypt plain -o -", b"", "name a file"),
        ("encrypt plain -o /dev/null", b"", "not a file"),
        ("encrypt plain -o out --sector-size 8192", b"", "512, 1024, 2048 or 4096"),
        ("encrypt -o out", PLAIN[:-1], "not whole blocks"),
    ],
    ids=lambda value: f"{len(value)}B" if isinstance(value, bytes) else value,
)
def test_a_refusal_changes_nothing(folder, arguments, input, wanted):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert wanted in fail("disk", *arguments.split(), *KEY, input=input)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before

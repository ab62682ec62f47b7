"""Disk images through the Python API: the format, random access, and failures that lose nothing."""

import hmac
import io
import os
import random
import struct
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from counterchain.common.formats.secret import Secret
from counterchain.common.formats.side_file import SideFile
from counterchain.common.storage.files import File
from counterchain.coordinator import AuthenticationError, CounterchainError, open_disk
from counterchain.coordinator.disk import convert, image_file
from counterchain.coordinator.disk.volume import Volume
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from support.commands import wait_until
from support.executors import Shuffling, run_plan
from support.reference import sector_cbc
from support.vectors import FIXTURES, message

KEY = bytes(range(32))
PLAIN = message(40_000)  # Its last sector is short at every sector size.


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain").write_bytes(PLAIN)
    return tmp_path


@pytest.fixture
def image(one_thread, folder):
    one_thread.encrypt_disk("plain", "image", key=KEY)
    return folder / "image"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def plaintext(path, **secret):
    with open_disk(path, **secret or {"key": KEY}) as disk:
        return disk.read()


def test_the_format_is_as_documented_on_every_executor(anywhere, folder):
    anywhere.encrypt_disk("plain", "image", key=KEY, sector_size=1024)
    side = tomllib.loads((folder / "image.ccdisk").read_text())
    salt = bytes.fromhex(side["salt"])
    keys = HKDF(SHA256(), 96, salt, b"counterchain disk 1").derive(KEY)
    assert (folder / "image").read_bytes() == sector_cbc(keys[:64], PLAIN, 1024)
    fields = struct.pack(">HQIIII", 1, len(PLAIN), 1024, 0, 0, 0) + salt
    assert side["key_check"] == hmac.digest(keys[64:], fields, "sha256").hex()
    anywhere.decrypt_disk("image", "again", key=KEY)
    assert (folder / "again").read_bytes() == PLAIN


@pytest.mark.parametrize(
    ("name", "secret"),
    [("disk-1-key.img", {"key": KEY}), ("disk-1-passphrase.img", {"passphrase": "frozen disk"})],
)
def test_frozen_images_open(name, secret):
    assert plaintext(FIXTURES / name, **secret) == message(1200)


def test_an_empty_image(one_thread, folder):
    (folder / "plain").write_bytes(b"")
    one_thread.encrypt_disk("plain", "image", key=KEY)
    one_thread.decrypt_disk("image", "again", key=KEY)
    assert plaintext("image") == (folder / "again").read_bytes() == b""


@pytest.mark.parametrize("sector_size", [512, 1024, 2048, 4096])
def test_random_reads_and_writes_agree_with_a_plain_file(
    one_thread, folder, monkeypatch, sector_size
):
    monkeypatch.setattr(image_file, "CHUNK_BYTES", 8192)
    one_thread.encrypt_disk("plain", "image", key=KEY, sector_size=sector_size)
    draw = random.Random(sector_size)

    def near_an_edge(most):
        edge = draw.randrange(most // 512 + 2) * 512
        return min(most, max(0, edge + draw.choice([0, 0, -1, 1, draw.randrange(512)])))

    with open_disk("image", "r+b", key=KEY) as disk, open("plain", "r+b") as plain:
        for _ in range(1000):
            offset, size = near_an_edge(len(PLAIN)), near_an_edge(draw.choice([600, 20_000]))
            assert disk.seek(offset) == plain.seek(offset)
            if draw.random() < 0.5:
                assert disk.read(size) == plain.read(size)
            else:
                data = draw.randbytes(min(size, len(PLAIN) - offset))
                assert disk.write(data) == plain.write(data)
            assert disk.tell() == plain.tell()
    one_thread.decrypt_disk("image", "again", key=KEY)
    assert (folder / "again").read_bytes() == (folder / "plain").read_bytes()


def test_a_call_touches_only_its_sectors(image, monkeypatch):
    touched = []

    def spy(call, size_of):
        def spied(fd, data, offset):
            touched.append((call.__name__, offset, size_of(data)))
            return call(fd, data, offset)

        monkeypatch.setattr(os, call.__name__, spied)

    spy(os.preadv, lambda buffers: len(buffers[0]))
    spy(os.pwrite, len)
    with open_disk(image, "r+b", key=KEY) as disk:
        disk.seek(1000)
        disk.write(bytes(2000))
        disk.read(10)
    edges = [("preadv", 512, 512), ("preadv", 2560, 512)]
    assert touched == [*edges, ("pwrite", 512, 2560), ("preadv", 2560, 512)]


def test_it_behaves_as_a_file(image):
    with open_disk(image, key=KEY) as disk:
        assert disk.seek(-10, os.SEEK_END) == len(PLAIN) - 10
        assert disk.readinto(buffer := bytearray(20)) == 10
        assert buffer[:10] == PLAIN[-10:]
        disk.seek(5, os.SEEK_CUR)
        assert disk.read(1 << 60) == b""
        disk.seek(0)
        assert io.BufferedReader(disk).readline() == PLAIN[:11]
    with pytest.raises(ValueError, match="closed"):
        disk.read(1)
    with open_disk(image, key=KEY) as disk:
        with pytest.raises(ValueError, match="before the start"):
            disk.seek(-1)
        with pytest.raises(io.UnsupportedOperation):
            disk.write(b"x")
    with pytest.raises(CounterchainError, match=r"r\+b"):
        open_disk(image, "wb", key=KEY)


def test_a_write_past_the_end_changes_nothing(image):
    with open_disk(image, "r+b", key=KEY) as disk:
        disk.seek(1)
        with pytest.raises(CounterchainError, match="past the end"):
            disk.write(bytes(len(PLAIN)))
        assert disk.tell() == 1
    assert plaintext(image) == PLAIN


def test_writers_that_share_a_sector_keep_each_others_bytes(image):
    def fill(first):
        with open_disk(image, "r+b", key=KEY) as disk:
            for offset in range(first, 1024, 4):
                disk.seek(offset)
                disk.write(b"\xff")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, range(4)))
    assert plaintext(image) == b"\xff" * 1024 + PLAIN[1024:]


@pytest.mark.parametrize(
    ("secret", "wanted"), [({"key": bytes(32)}, "wrong key"), ({"passphrase": "x"}, "needs a key")]
)
def test_a_wrong_secret_is_refused_before_any_write(one_thread, image, folder, secret, wanted):
    before = contents(folder)
    with pytest.raises(AuthenticationError, match=wanted):
        open_disk(image, "r+b", **secret)
    with pytest.raises(AuthenticationError, match=wanted):
        one_thread.decrypt_disk(image, "plain", **secret)
    assert contents(folder) == before


@pytest.mark.parametrize(("change", "wanted"), [(-512, "shorter"), (1, "longer")])
def test_the_size_is_checked(one_thread, image, change, wanted):
    os.truncate(image, len(PLAIN) + change)
    with pytest.raises(CounterchainError, match=wanted):
        open_disk(image, key=KEY)
    with pytest.raises(CounterchainError, match=wanted):
        one_thread.decrypt_disk(image, "again", key=KEY)


def test_a_device_may_be_larger_than_its_image(image, folder):
    os.truncate(image, 9 << 20)
    device = Volume.unlock(File(image), Secret.of(KEY, None))._replace(is_device=True)
    run_plan(convert.decryption(device), image, "again", Shuffling(task_bytes=1 << 20))
    with image_file.ImageFile(device, "rb") as disk:
        assert disk.read() == (folder / "again").read_bytes() == PLAIN


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("version = 1", "version = 2", "version 2, newer"),
        ("version = 1", "version = 0", "damaged"),
        ("version = 1", "", "damaged"),
        ("sector_size = 512", "sector_size = 1024", "damaged"),
        ("size = 40000", "size = -1", "damaged"),
        ('salt = "', 'salt = "00', "damaged"),
        ('key_check = "', "key_check = ", "damaged"),
        ("checksum", "argon2id = 3\nchecksum", "damaged"),
    ],
)
def test_a_damaged_side_file_is_not_called_a_wrong_key(image, folder, old, new, wanted):
    side = folder / "image.ccdisk"
    side.write_text(side.read_text().replace(old, new))
    with pytest.raises(CounterchainError, match=wanted):
        open_disk(image, key=KEY)


def test_a_side_file_may_move_and_pass_through_an_editor(image, folder):
    side = (folder / "image.ccdisk").rename("elsewhere")
    side.write_text(side.read_text() + "\n", "utf-8-sig", newline="\r\n")
    with pytest.raises(CounterchainError, match=r"image\.ccdisk is not there"):
        open_disk(image, key=KEY)
    assert plaintext(image, key=KEY, side_file=side) == PLAIN


def test_a_link_to_an_image_finds_its_side_file(image):
    os.symlink(image, "link")
    assert plaintext("link") == PLAIN


@pytest.mark.parametrize("image_is_gone", [False, True])
def test_a_side_file_is_never_overwritten(one_thread, image, folder, image_is_gone):
    if image_is_gone:
        image.rename("moved")
    before = contents(folder)
    with pytest.raises(CounterchainError, match="never overwritten"):
        one_thread.encrypt_disk("plain", "image", key=KEY)
    assert contents(folder) == before


def test_the_side_file_is_on_the_disk_before_an_old_image_goes(one_thread, folder, monkeypatch):
    (folder / "image").write_bytes(b"old")
    synced, fsync = set(), os.fsync

    def spied(fd):
        if os.path.getsize("image") == 3:
            synced.add(os.fstat(fd).st_ino)
        fsync(fd)

    monkeypatch.setattr(os, "fsync", spied)
    one_thread.encrypt_disk("plain", "image", key=KEY)
    assert synced == {os.stat(name).st_ino for name in ("image", "image.ccdisk", ".")}


STOP_AT_A_CALL = """
import itertools, os, sys
from counterchain.coordinator import Coordinator

how, fatal, calls = sys.argv[1], int(sys.argv[2]), itertools.count()

def stopping(call):
    def stop_or_call(*arguments, **options):
        if next(calls) == fatal:
            if how == "crash":
                os._exit(9)
            raise KeyboardInterrupt
        return call(*arguments, **options)
    return stop_or_call

os.fsync, os.replace = stopping(os.fsync), stopping(os.replace)
Coordinator(threads=1).encrypt_disk("plain", "image", key=bytes(range(32)))
"""


def test_a_side_file_that_is_withdrawn_while_it_is_read_opens_nothing(
    one_thread, folder, monkeypatch
):
    one_thread.encrypt_disk("plain", "image", key=KEY)
    read = SideFile.read
    monkeypatch.setattr(SideFile, "read", lambda path: (read(path), os.unlink(path))[0])
    with pytest.raises(CounterchainError, match="never finished"):
        open_disk("image", key=KEY)


def test_a_slow_cleaner_never_removes_the_next_attempts_side_file(one_thread, folder):
    slowly = """
from counterchain.coordinator.disk import pairing
pairing._REMOVE_SIDE_FILE = pairing._REMOVE_SIDE_FILE.replace(
    "&&", "&& touch seen && sleep 0.3 &&"
) + "; touch done"
"""
    (folder / "image").write_bytes(bytes(len(PLAIN)))
    subprocess.run([sys.executable, "-c", slowly + STOP_AT_A_CALL, "crash", "2"], check=False)
    wait_until(lambda: os.path.exists("seen"))
    one_thread.encrypt_disk("plain", "image", key=KEY)
    wait_until(lambda: os.path.exists("done"))
    assert plaintext("image") == PLAIN


@pytest.mark.parametrize("how", ["crash", "interrupt"])
def test_a_stop_at_any_step_leaves_a_true_pair_or_room_to_retry(one_thread, folder, how):
    for fatal in range(20):
        (folder / "image").write_bytes(old := bytes(len(PLAIN)))
        stopping = [sys.executable, "-c", STOP_AT_A_CALL, how, str(fatal)]
        status = subprocess.run(stopping, capture_output=True).returncode
        if finished := (folder / "image").read_bytes() != old:
            break
        assert status != 0
        assert how == "crash" or set(contents(folder)) == {"plain", "image"}
        with pytest.raises(CounterchainError, match=r"is not there|never finished"):
            open_disk("image", key=KEY)
        one_thread.encrypt_disk("plain", "image", key=KEY)
        os.unlink("image.ccdisk")
    assert finished
    assert fatal >= 5
    assert plaintext("image") == PLAIN

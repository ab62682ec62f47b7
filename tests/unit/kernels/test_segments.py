"""Whole segments and the header's hashes, against `cryptography` and the standard library."""

import errno
import hashlib
import hmac
import os
import random

import pytest
from counterchain.common import _native
from counterchain.common._native import OPEN_SEGMENT as OPEN
from counterchain.common._native import SEAL_SEGMENT as SEAL
from counterchain.common.formats.frames import Frame
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from support.reference import sealed_segment
from support.vectors import message

KEYS, IV = bytes(range(96)), bytes(range(100, 116))
SIZES = [0, 1, 15, 16, 17, 255, 256, 272, 4095, 70_001, 1 << 22]


def state(size, processes=16):
    return Frame(7, size).label + bytes([1, processes]) + IV + b"\0"


def run(kernel, state, data):
    out = bytearray(b"\xff" * _native.segment_output_bytes(kernel, state))
    return _native.run_segment(kernel, KEYS, state, data, out)[-1], bytes(out)


@pytest.fixture
def in_file(tmp_path):
    with open(tmp_path / "data", "w+b", 0) as file:

        def place(data):
            offset = file.seek(3, os.SEEK_END)
            return file.fileno(), offset, file.write(data)

        yield place


@pytest.mark.parametrize("processes", [1, 3, 16])
@pytest.mark.parametrize("size", SIZES)
def test_it_is_the_specified_segment(size, processes, in_file):
    plaintext, first = message(size), state(size, processes)
    expected = sealed_segment(KEYS, first[:17], IV, plaintext, processes)
    for place in bytes, in_file:
        assert run(SEAL, first, place(plaintext)) == (1, expected)
        assert run(OPEN, first, place(expected[16:])) == (1, plaintext)
        assert _native.run_segment(OPEN, KEYS, first, place(expected[16:]), None)[-1] == 1


def test_any_flipped_bit_leaves_only_zeros():
    first = state(300, 4)
    stored = run(SEAL, first, message(300))[1][16:]
    for at in range(len(stored)):
        damaged = bytearray(stored)
        damaged[at] ^= 1 << at % 8
        assert run(OPEN, first, damaged) == (0, bytes(300))
    for at in 7, 12, 16, 17:  # The number, the checksum, `last` and the processes.
        misplaced = bytearray(first)
        misplaced[at] ^= 1
        assert run(OPEN, bytes(misplaced), stored) == (0, bytes(300))


def test_a_file_that_fails_says_how(in_file, tmp_path):
    fd, offset, _ = in_file(bytes(100))
    with pytest.raises(EOFError):
        run(SEAL, state(200), (fd, offset, 200))
    with open(tmp_path / "write-only", "wb") as file, pytest.raises(OSError) as caught:
        run(SEAL, state(200), (file.fileno(), 0, 200))
    if os.name == "nt":
        assert caught.value.errno == errno.EACCES
    else:
        assert caught.value.args == (errno.EBADF, os.strerror(errno.EBADF))


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"kernel": "ctr"}, "no kernel"),
        ({"key": KEYS[:64]}, "three keys"),
        ({"state": state(32)[1:]}, "35 bytes"),
        ({"state": state(32, 17)}, "1 to 16 processes"),
        ({"state": state(1 << 23)}, "at most"),
        ({"data": bytes(33)}, "takes 32 bytes"),
        ({"out": bytearray(127)}, "gives 128"),
    ],
)
def test_bad_arguments_are_refused(change, problem):
    good = {"kernel": SEAL, "key": KEYS, "state": state(32), "data": bytes(32), "out": None}
    with pytest.raises(ValueError, match=problem):
        _native.run_segment(*(good | change).values())


def test_the_hashes_are_the_standard_ones():
    draw = random.Random(1).randbytes
    for size in 0, 1, 32, 64, 65, 1000:
        key, data = draw(size), draw(size + 3)
        assert _native.sha256(data) == hashlib.sha256(data).digest()
        assert _native.hmac_sha256(key, data) == hmac.digest(key, data, "sha256")
        derived = HKDF(SHA256(), 128, key, b"info").derive(data)
        assert _native.hkdf_sha256(data, key, b"info", 128) == derived
    assert [_native.same_secret(b"ab", it) for it in (b"ab", b"ac", b"a")] == [True, False, False]

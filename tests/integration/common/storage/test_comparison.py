"""`verify --against`."""

import io
import random

import pytest
from counterchain import AuthenticationError
from support.commands import fail, run

KEY = bytes(range(32))
SIZE = (4 << 20) + 1003
PLAINTEXT = random.Random(1).randbytes(SIZE)


@pytest.fixture(scope="module")
def sealed(one_thread, tmp_path_factory):
    path = tmp_path_factory.mktemp("against") / "sealed"
    one_thread.encrypt_file(io.BytesIO(PLAINTEXT), path, key=KEY)
    return path


def test_the_plaintext_itself_passes(anywhere, sealed, tmp_path):
    (tmp_path / "plain").write_bytes(PLAINTEXT)
    for against in tmp_path / "plain", io.BytesIO(PLAINTEXT):
        assert anywhere.verify_file(sealed, key=KEY, against=against) is None
    assert (tmp_path / "plain").read_bytes() == PLAINTEXT


@pytest.mark.parametrize("at", [0, 300_000, (4 << 20) - 1, 4 << 20, SIZE - 1])
def test_one_other_bit_is_found(threads, sealed, at):
    (other := bytearray(PLAINTEXT))[at] ^= 1
    with pytest.raises(AuthenticationError, match=f"differs, after {at:,} bytes that match"):
        threads.verify_file(sealed, key=KEY, against=io.BytesIO(other))


@pytest.mark.parametrize("size", [0, 4 << 20, SIZE - 1, SIZE + 1])
def test_another_length_is_found(threads, sealed, tmp_path, size):
    (tmp_path / "plain").write_bytes((PLAINTEXT + b"\0")[:size])
    words = f"is {'longer' if size < SIZE else 'shorter'}, after {min(size, SIZE):,} bytes"
    with pytest.raises(AuthenticationError, match=words):
        threads.verify_file(sealed, key=KEY, against=tmp_path / "plain")


def test_the_command_takes_either_from_a_pipe(key_file, tmp_path):
    (plain := tmp_path / "plain").write_text("a line\n")
    run("encrypt", "-k", key_file, plain, "-o", sealed := tmp_path / "sealed")
    said = run("verify", "-k", key_file, "--against", plain, input=sealed.read_bytes()).stderr
    assert said.endswith(f"and decrypts to {plain}.\n".encode())
    run("verify", "-k", key_file, sealed, "--against", "-", input=b"a line\n")
    assert "differs" in fail("verify", "-k", key_file, sealed, "--against=-", input=b"a lime\n")
    assert "cannot read absent" in fail("verify", "-k", key_file, sealed, "--against", "absent")

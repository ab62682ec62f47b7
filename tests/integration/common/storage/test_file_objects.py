"""Python's file objects as a job's input and output."""

import gzip
import io
import os

import pytest
from counterchain import AuthenticationError, CounterchainError
from support import reference
from support.vectors import message

KEY = bytes(range(32))
PLAINTEXT = message((9 << 20) + 5)


class Trickle(io.RawIOBase):
    """Takes and gives only part of what it is asked for, as a socket does."""

    def __init__(self, data=b""):
        self.file = io.BytesIO(data)

    def readinto(self, buffer):
        return self.file.readinto(memoryview(buffer)[:70_001])

    def write(self, data):
        return self.file.write(data[:70_001])


def test_on_every_executor(anywhere):
    source, sealed, opened = io.BytesIO(b"skip" + PLAINTEXT), Trickle(), io.BytesIO()
    source.seek(4)
    anywhere.encrypt_file(source, sealed, key=KEY)
    assert reference.read_file(sealed.file.getvalue(), KEY) == PLAINTEXT
    anywhere.decrypt_file(Trickle(sealed.file.getvalue()), opened, key=KEY)
    assert opened.getvalue() == PLAINTEXT


def test_a_wrapper_is_read_through_and_an_output_is_flushed(one_thread, tmp_path):
    (tmp_path / "plain.gz").write_bytes(gzip.compress(b"some notes"))
    with gzip.open(tmp_path / "plain.gz") as source, open(tmp_path / "out", "wb") as output:
        one_thread.encrypt_file(source, output, key=KEY)
        assert reference.read_file((tmp_path / "out").read_bytes(), KEY) == b"some notes"


def test_a_writer_may_keep_what_it_is_given(threads):
    class Keeper(list):
        def write(self, data):
            self.append(data)

    threads.encrypt_file(io.BytesIO(PLAINTEXT), kept := Keeper(), key=KEY)
    assert reference.read_file(b"".join(kept), KEY) == PLAINTEXT


def test_only_authentic_segments_are_released(threads):
    threads.encrypt_file(io.BytesIO(PLAINTEXT), sealed := io.BytesIO(), key=KEY)
    sealed.getbuffer()[5 << 20] ^= 1
    sealed.seek(0)
    with pytest.raises(AuthenticationError, match="the file object is damaged"):
        threads.decrypt_file(sealed, opened := io.BytesIO(), key=KEY)
    assert opened.getvalue() == PLAINTEXT[: 4 << 20]


def closed():
    with io.BytesIO() as file:
        return file


@pytest.mark.parametrize(
    ("source", "output", "complaint"),
    [
        (io.StringIO("text"), io.BytesIO(), "not open to read bytes.*'rb'"),
        (closed(), io.BytesIO(), "not open to read bytes"),
        (io.BytesIO(), io.StringIO(), "not open to write bytes.*'wb'"),
        (io.BytesIO(), io.BufferedReader(io.BytesIO()), "not open to write bytes"),
    ],
)
def test_the_wrong_kind_is_named(one_thread, source, output, complaint):
    with pytest.raises(CounterchainError, match=complaint):
        one_thread.encrypt_file(source, output, key=KEY)


def test_a_non_blocking_input_is_not_taken_to_have_ended(one_thread, tmp_path):
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with (
        open(reader, "rb") as source,
        open(writer, "wb"),
        pytest.raises(CounterchainError, match="non-blocking"),
    ):
        one_thread.encrypt_file(source, tmp_path / "out", key=KEY)
    assert not list(tmp_path.iterdir())


def test_the_input_is_not_overwritten_through_an_object(one_thread, tmp_path):
    (tmp_path / "plain").write_bytes(b"precious")
    with open(tmp_path / "plain", "r+b") as file, pytest.raises(CounterchainError, match="same"):
        one_thread.encrypt_file(tmp_path / "plain", file, key=KEY)
    assert (tmp_path / "plain").read_bytes() == b"precious"

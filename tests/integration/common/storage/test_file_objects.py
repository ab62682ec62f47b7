"""Python's file objects as a job's input and output."""

import gzip
import io
import os
import signal
import tempfile
from contextlib import suppress

import pytest
from counterchain import AuthenticationError, CounterchainError
from counterchain.coordinator.hooks import CustomCoordinator, ExecutorConfig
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


def test_an_input_that_a_swallowed_signal_cut_short_is_not_sealed(one_thread):
    class Interrupted(io.BytesIO):
        def read(self, size):
            if size and not (data := super().read(size)):
                with suppress(KeyboardInterrupt):
                    signal.raise_signal(signal.SIGINT)
            return data if size else b""

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            one_thread.encrypt_file(Interrupted(b"half"), sealed := io.BytesIO(), key=KEY)
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(sealed.getvalue()) == 100  # Only the header.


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


def test_one_object_cannot_be_both_ends(one_thread):
    file = io.BytesIO(b"precious")
    with pytest.raises(CounterchainError, match="same"):
        one_thread.encrypt_file(file, file, key=KEY)
    assert file.getvalue() == b"precious"


def test_a_spooled_file_stays_in_memory(one_thread, key_file):
    one_thread.encrypt_file(io.BytesIO(b"private"), sealed := io.BytesIO(), key=key_file)
    with tempfile.SpooledTemporaryFile(1000) as spool:
        one_thread.decrypt_file(io.BytesIO(sealed.getvalue()), spool, key=key_file)
        assert (spool.tell(), spool.name) == (7, None)


def test_ccm_releases_nothing_that_changed_after_its_tag_was_checked(one_thread, tmp_path):
    options, path = {"mode": "ccm", "key": KEY, "iv": bytes(12)}, tmp_path / "sealed"
    path.write_bytes(one_thread.encrypt_raw(PLAINTEXT, **options))

    class Meddling(io.BytesIO):
        def write(self, data):
            if data:
                with open(path, "r+b") as file:
                    file.seek(8 << 20)
                    file.write(b"other")
                os.utime(path, (0, 0))
            return super().write(data)

    with (
        CustomCoordinator(ExecutorConfig(threads=1)) as coordinator,
        pytest.raises(CounterchainError, match="changed while"),
    ):
        coordinator.decrypt_raw_file(path, released := Meddling(), **options)
    assert released.getvalue() == PLAINTEXT[: 4 << 20]


def test_an_inputs_own_buffered_write_is_no_change(one_thread, tmp_path):
    (tmp_path / "plain").write_bytes(bytes(100))
    os.utime(tmp_path / "plain", (0, 0))
    with open(tmp_path / "plain", "r+b") as file:
        file.read(4)
        file.write(b"HDR!")
        file.seek(0)
        one_thread.encrypt_file(file, tmp_path / "sealed", key=KEY)
    one_thread.verify_file(tmp_path / "sealed", key=KEY, against=tmp_path / "plain")

"""`decrypt --offset --length`."""

import io

import pytest
from counterchain import AuthenticationError, CounterchainError
from hypothesis import given
from hypothesis import strategies as st
from support.commands import fail, run
from support.small_segments import HEADER, KEY, PLAIN, STORED, Counting, Stream, sealed
from support.vectors import flipped, message


def part(coordinator, source, **options):
    coordinator.decrypt_file(source, output := io.BytesIO(), key=KEY, **options)
    return output.getvalue()


@given(
    size=st.sampled_from([0, 256, 700]),
    offset=st.integers(0, 800) | st.sampled_from([0, 256, 700]),
    length=st.none() | st.integers(0, 800),
    kind=st.sampled_from([io.BytesIO, Stream]),
)
def test_it_is_a_slice_of_the_plaintext(one_thread, size, offset, length, kind):
    source = kind(sealed(message(size)))
    if offset > size:
        with pytest.raises(CounterchainError, match=f"past the end.* {size} bytes"):
            part(one_thread, source, offset=offset, length=length)
    else:
        assert (
            part(one_thread, source, offset=offset, length=length)
            == message(size)[offset:][:length]
        )


def test_on_any_executor(anywhere, tmp_path):
    (tmp_path / "sealed").write_bytes(sealed(message(1000)))
    anywhere.decrypt_file(tmp_path / "sealed", tmp_path / "part", key=KEY, offset=250, length=300)
    assert (tmp_path / "part").read_bytes() == message(1000)[250:550]


def test_other_segments_are_neither_read_nor_judged(one_thread):
    damaged = flipped(flipped(sealed(message(2000)), HEADER + 40), HEADER + 3 * STORED)
    source = Counting(damaged[:-1])
    assert part(one_thread, source, offset=PLAIN, length=2 * PLAIN) == message(3 * PLAIN)[PLAIN:]
    assert source.taken == HEADER + 2 * STORED
    for offset in PLAIN - 1, 3 * PLAIN - 1:
        with pytest.raises(AuthenticationError):
            part(one_thread, io.BytesIO(damaged), offset=offset, length=2)


def test_the_command(tmp_path):
    (tmp_path / "key").write_text(KEY.hex())
    (tmp_path / "sealed").write_bytes(sealed(message(5000)))
    decrypt = "decrypt", "-k", tmp_path / "key", tmp_path / "sealed"
    assert run(*decrypt, "--offset", "1K", "--length", "2kB").stdout == message(5000)[1024:3024]
    assert "leave out --offset" in fail(*decrypt, "--offset", "1", "--salvage")
    assert "past the end" in fail(*decrypt, "--offset", "5001", "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()

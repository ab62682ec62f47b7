"""Sector CBC as a raw mode."""

import pytest
from counterchain.coordinator import CounterchainError
from hypothesis import given
from hypothesis import strategies as st
from support.commands import fail, run
from support.reference import sector_cbc
from support.vectors import message

KEY = bytes(range(64))
MODE = {"mode": "sector-cbc", "key": KEY}
FLAGS = "--mode", "sector-cbc", "--key-hex", KEY.hex()


@given(
    key=st.sampled_from([KEY[:32], KEY[:48], KEY]),
    blocks=st.integers(0, 3000),
    sector_size=st.sampled_from([512, 1024, 2048, 4096]),
    first_sector=st.integers(0, 2**64 - 100),
)
def test_against_openssl(one_thread, key, blocks, sector_size, first_sector):
    data, shape = message(16 * blocks), {"sector_size": sector_size, "first_sector": first_sector}
    options = MODE | {"key": key} | shape
    ciphertext = one_thread.encrypt_raw(data, **options)
    assert ciphertext == sector_cbc(key, data, **shape)
    assert one_thread.decrypt_raw(ciphertext, **options) == data


def test_a_message_of_many_pieces_is_the_same_anywhere(anywhere):
    data, shape = message((5 << 20) + 48), {"sector_size": 4096, "first_sector": 2**32 - 700}
    assert anywhere.encrypt_raw(data, **MODE, **shape) == sector_cbc(KEY, data, **shape)


def test_the_last_sector_number_can_be_used_but_not_passed(anywhere):
    last, data = 2**64 - 2, message(1024)
    assert anywhere.encrypt_raw(data, **MODE, first_sector=last) == sector_cbc(KEY, data, 512, last)
    with pytest.raises(CounterchainError, match=r"2\^64"):
        anywhere.encrypt_raw(message(1040), **MODE, first_sector=last)


def test_the_flags_reach_a_pipe():
    data = message(10_000)
    piped = run("raw", "encrypt", *FLAGS, "--sector-size", 2048, "--first-sector", 9, input=data)
    assert piped.stdout == sector_cbc(KEY, data, 2048, 9)


@pytest.mark.parametrize(
    ("flags", "size", "wanted"),
    [
        ((), 1001, "1,001 bytes, which is not whole blocks"),
        (("--sector-size", 500), 1024, "512, 1024, 2048 or 4096"),
        (("--first-sector", -1), 1024, "the first sector cannot be -1"),
    ],
)
def test_bad_shapes_are_refused(flags, size, wanted):
    assert wanted in fail("raw", "encrypt", *FLAGS, *flags, input=bytes(size))

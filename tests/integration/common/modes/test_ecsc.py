import hashlib
import random

import pytest
from counterchain.common import _native
from counterchain.common.errors import CounterchainError
from counterchain.coordinator import Coordinator
from counterchain.experiments.papers.ecsc_threads.security import recover_key
from ecdsa import SECP160r1
from ecdsa.ellipticcurve import PointJacobi
from ecdsa.numbertheory import jacobi, square_root_mod_prime

KEY, IV = bytes(range(16)), bytes(range(16, 32))
FORMS = ["portable", "textbook"]


def keystream(size, position=0, backend=None, key=KEY):
    out = bytearray(size)
    state = _native.run(
        "ecsc", "ecsc", backend, key, IV + position.to_bytes(8), bytes(size), out, 0
    )
    assert state == IV + (position + size).to_bytes(8)
    return bytes(out)


def independent_block(key, number):
    curve = SECP160r1.curve
    x, p = int.from_bytes(key) << 32, curve.p()
    while jacobi(square := (x**3 + curve.a() * x + curve.b()) % p, p) != 1:
        x += 1
    y = square_root_mod_prime(square, p)
    first = 1 + (int.from_bytes(hashlib.sha256(key + IV).digest()[:20]) >> 1)
    point = PointJacobi(curve, x, p - y if y % 2 else y, 1) * (first + number)
    return int(point.x()).to_bytes(20) + int(point.y()).to_bytes(20)


@pytest.mark.parametrize("backend", FORMS)
@pytest.mark.parametrize("first", [0, 1, 2**32 - 3, 2**58])
def test_the_points_are_those_of_an_independent_secp160r1(backend, first):
    for key in [bytes(16), b"\xff" * 16, random.Random(first).randbytes(16)]:
        expected = b"".join(independent_block(key, first + i) for i in range(7))
        assert keystream(7 * 40, first * 40, backend, key) == expected


def test_a_long_keystream_stays_on_the_curve_and_on_course():
    stream, curve = keystream(40 * 40_000), SECP160r1.curve
    blocks = [stream[at : at + 40] for at in range(0, len(stream), 40)]
    assert all(curve.contains_point(int.from_bytes(b[:20]), int.from_bytes(b[20:])) for b in blocks)
    for number in [0, 511, 512, 513, 1024, 1025, 20_000, 39_999]:
        assert blocks[number] == independent_block(KEY, number)


@pytest.mark.parametrize("backend", FORMS)
def test_a_lane_can_start_at_any_byte(backend):
    whole = keystream(3000)
    for position, size in [(0, 0), (1, 5), (39, 2), (40, 40), (777, 2000)]:
        assert keystream(size, position, backend) == whole[position : position + size]


@pytest.mark.parametrize("size", [0, 1, 40, 41, 80, 121, 4001])
def test_four_threads_give_the_bytes_of_one(size):
    data = random.Random(size).randbytes(size)
    expected = bytes(a ^ b for a, b in zip(data, keystream(size), strict=True))
    assert _native.ecsc_on_four_threads(KEY, IV, data) == expected


def test_the_api_splits_a_message_without_changing_it():
    with Coordinator(threads=3) as coordinator:
        options = {"mode": "ecsc", "key": KEY, "iv": IV, "insecure": True}
        ciphertext = bytes(coordinator.encrypt_raw(bytes(2_000_003), **options))
        assert ciphertext == keystream(2_000_003)
        assert bytes(coordinator.decrypt_raw(ciphertext, **options)) == bytes(2_000_003)


@pytest.mark.parametrize("key", [KEY, bytes(16), b"\xff" * 16])
def test_two_known_blocks_give_away_the_key(key):
    assert recover_key(bytes(80), keystream(80, position=120, key=key)) == key


def test_it_is_refused_without_insecure_and_called_a_reconstruction():
    with Coordinator(threads=1) as c, pytest.raises(CounterchainError, match="reconstruction"):
        c.encrypt_raw(b"x", mode="ecsc", key=KEY, iv=IV)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"key": bytes(32)}, "16 bytes, not 32"),
        ({"backend": "masked"}, "no back end 'masked'"),
        ({"position": 2**64 - 5}, "keystream ends"),
    ],
)
def test_bad_arguments_are_named(arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        keystream(10, **arguments)

"""The Python binding of the Rust crate. The crate's own tests check each kernel against a twin."""

import array
import hmac
import random
import struct
import threading

import pytest
from counterchain.common import _native
from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.decrepit.ciphers.modes import OFB
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

KEY = bytes(range(32))
IV = bytes(range(100, 116))
BACKENDS = [name for name in _native.backends() if not name.startswith("masked")]
CIPHERS = [("aes", 16, 16), ("aes", 24, 16), ("aes", 32, 16), ("des", 8, 8)]


def run(kernel, key, states, data, *, cipher="aes", backend=None, stride=0):
    """Run a kernel between odd addresses, and check that it stays inside its output."""
    padded = bytearray(len(data) + 6)
    source, out = memoryview(b"x" + data)[1:], memoryview(padded)[3:-3]
    states = _native.run(kernel, cipher, backend, key, states, source, out, stride)
    assert padded[:3] == padded[-3:] == bytes(3)
    return bytes(out), states


def openssl(key, mode, data):
    algorithm = TripleDES(key * 3) if len(key) == 8 else algorithms.AES(key)
    return Cipher(algorithm, mode).encryptor().update(data)


@pytest.mark.parametrize("backend", [None, *BACKENDS])
@pytest.mark.parametrize(("cipher", "key_size", "block"), CIPHERS)
def test_block_modes_agree_with_openssl(backend, cipher, key_size, block):
    rng, where = random.Random(key_size), {"cipher": cipher, "backend": backend}
    key, data = rng.randbytes(key_size), rng.randbytes(1000 * block)
    ecb = openssl(key, modes.ECB(), data)
    assert run("ecb-encrypt", key, b"", data, **where) == (ecb, b"")
    assert run("ecb-decrypt", key, b"", ecb, **where) == (data, b"")
    ofb = openssl(key, OFB(IV[:block]), data[:-3])
    assert run("ofb", key, IV[:block], data[:-3], **where)[0] == ofb

    for count in (1, 2, 7, 16, 37):
        stride = -(-1000 // count) * block
        ivs = [rng.randbytes(block) for _ in range(count)]
        lanes = [
            openssl(key, modes.CBC(iv), data[j * stride : (j + 1) * stride])
            for j, iv in enumerate(ivs)
        ]
        tails = b"".join(lane[-block:] or iv for lane, iv in zip(lanes, ivs, strict=True))
        cbc, states = b"".join(lanes), b"".join(ivs)
        assert run("cbc-encrypt", key, states, data, stride=stride, **where) == (cbc, tails)
        assert run("cbc-decrypt", key, states, cbc, stride=stride, **where) == (data, tails)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("counter", [77, 2**32 - 300, 2**40 - 300, 2**64 - 300, 2**128 - 300])
def test_ctr_carries_as_openssl_does(backend, counter):
    iv, data = counter.to_bytes(16), random.Random(1).randbytes(16 * 1000 - 1)
    expected = openssl(KEY, modes.CTR(iv), data), ((counter + 1000) % 2**128).to_bytes(16)
    assert run("ctr", KEY, iv, data, backend=backend) == expected


@pytest.mark.parametrize("backend", BACKENDS)
def test_tweaks_step_as_in_xts(backend):
    # XTS gives E(P ⊕ T) ⊕ T, and so does a XEX chain whose feedback stands for P.
    tweak = openssl(KEY[16:], modes.ECB(), IV)
    stream, _ = run("xex-chain", KEY[:16], tweak * 2, bytes(16 * 300), backend=backend)
    assert openssl(KEY, modes.XTS(IV), bytes(16) + tweak + stream[:-16])[16:] == stream


@pytest.mark.parametrize("backend", BACKENDS)
def test_sectors_may_end_at_the_last_number(backend):
    first, data = 2**64 - 20, random.Random(2).randbytes(19 * 512 + 48)
    ivs = [hmac.digest(KEY[16:], struct.pack("<Q", first + i), "sha256")[:16] for i in range(20)]
    expected = b"".join(
        openssl(KEY[:16], modes.CBC(iv), data[512 * i :][:512]) for i, iv in enumerate(ivs)
    )
    state = struct.pack("<QI", first, 512)
    assert run("sector-cbc-encrypt", KEY, state, data, backend=backend)[0] == expected
    assert run("sector-cbc-decrypt", KEY, state, expected, backend=backend)[0] == data


def test_cbc_without_output_is_a_mac():
    data = random.Random(3).randbytes(1_000_000)
    mac = _native.run("cbc-encrypt", "aes", None, KEY, IV, data, None, 0)
    assert mac == openssl(KEY, modes.CBC(IV), data)[-16:]


def test_buffers_of_wider_items_count_in_bytes():
    data, out = array.array("I", range(8)), array.array("Q", [0] * 4)
    _native.run("ctr", "aes", None, KEY, IV, data, out, 0)
    assert out.tobytes() == openssl(KEY, modes.CTR(IV), data.tobytes())


SHARED = memoryview(bytearray(128))
SECTORS = {"kernel": "sector-cbc-encrypt", "data": bytes(1024), "out": None}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kernel": "xts"}, "no kernel 'xts'"),
        ({"kernel": "xex-ofb", "cipher": "des"}, "no kernel 'xex-ofb'"),
        ({"cipher": "rc4"}, "no cipher 'rc4'"),
        ({"backend": "gpu"}, "no back end 'gpu'.*portable"),
        ({"key": bytes(17)}, "16, 24 or 32 bytes, not 17"),
        ({"cipher": "des"}, "DES key has 8 bytes, not 32"),
        ({"states": b""}, "16 bytes of state"),
        ({"states": bytes(17)}, "16 bytes of state"),
        ({"states": bytes(32)}, "need a stride"),
        ({"states": bytes(16 * 4097), "stride": 16}, "at most 4096 lanes"),
        ({"states": bytes(32), "stride": 40}, "whole blocks"),
        ({"stride": 16}, "do not cover"),
        ({"stride": -1}, "stride is negative"),
        ({"stride": 2**64}, "too large"),
        ({"data": bytes(63), "out": None}, "whole blocks"),
        ({"out": bytearray(65)}, "output has 65 bytes"),
        ({"out": bytes(64)}, "read-only"),
        ({"data": SHARED[:64], "out": SHARED[63:127]}, "overlaps"),
        ({"data": SHARED, "out": SHARED, "kernel": "cbc-decrypt"}, "overlaps"),
        ({"data": KEY, "out": KEY}, "read-only"),
        ({"data": SHARED[::2]}, "not contiguous"),
        ({"kernel": "ctr-threads", "states": IV + bytes(8)}, "buffer size"),
        ({**SECTORS, "states": struct.pack("<QI", 0, 513)}, "not 513"),
        ({**SECTORS, "states": struct.pack("<QI", 2**64 - 1, 512)}, "would pass"),
    ],
)
def test_bad_arguments_are_named(change, message):
    good = {"kernel": "cbc-encrypt", "cipher": "aes", "backend": None, "key": KEY, "states": IV}
    good |= {"data": bytes(64), "out": bytearray(64), "stride": 0}
    with pytest.raises(ValueError, match=message):
        _native.run(*(good | change).values())


def test_long_calls_release_the_gil():
    data = bytes(4 << 20)
    for _ in range(20):
        out = bytearray(data)
        arguments = ("ofb", "aes", "textbook", KEY, IV, data, out, 0)
        thread = threading.Thread(target=_native.run, args=arguments)
        thread.start()
        while thread.is_alive():
            if any(out[:16]) and not any(out[-16:]):
                thread.join()
                return
            thread.join(0.001)
    pytest.fail("Python never ran while the kernel was part way through")


def test_resolve_names_what_runs():
    assert _native.resolve("aes", None) == _native.backends()[0]
    assert _native.resolve("des", "textbook") == "textbook"
    assert _native.resolve("des", "aesni") == _native.resolve("des", "armv8") == "des-interleaved"
    fastest = _native.resolve("des", None)
    assert fastest == _native.resolve("des", "vaes512") == _native.resolve("des", fastest)


def test_scratch_is_recycled_only_after_its_last_view():
    _native.release_scratch()
    first = _native.scratch(100_000)
    first[:6] = b"secret"
    part = first[:6]
    del first
    second = _native.scratch(100_000)
    assert not _native.overlaps(part, second)
    del part
    near = _native.scratch(100_016)
    assert (len(near), near[:6]) == (100_016, b"secret")
    del near
    _native.release_scratch()
    assert _native.scratch(100_000)[:6] == bytes(6)


def test_scratch_refuses_impossible_sizes():
    assert len(_native.scratch(0)) == 0
    with pytest.raises(MemoryError):
        _native.scratch(2**62)
    with pytest.raises(ValueError, match="negative"):
        _native.scratch(-1)


def test_overlap_needs_a_shared_byte():
    assert _native.overlaps(SHARED[:10], SHARED[9:])
    assert not _native.overlaps(SHARED[:10], SHARED[10:])
    assert not _native.overlaps(SHARED, SHARED[5:5])


def test_only_hardware_has_a_round_rate():
    with pytest.raises(ValueError, match="no AES instruction"):
        _native.aes_rounds_per_second("textbook")
    for hardware in BACKENDS[: BACKENDS.index("portable")]:
        assert min(_native.aes_rounds_per_second(hardware)) > 0

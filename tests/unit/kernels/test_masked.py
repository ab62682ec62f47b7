import random

import pytest
from counterchain.common import _native
from counterchain.common.errors import CounterchainError
from counterchain.coordinator import Coordinator
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

FORMS = ["masked", "masked-bytewise"]
KEY = bytes(range(16))


def openssl_ecb(key, data):
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(data)


@pytest.fixture(scope="module")
def coordinator():
    with Coordinator(threads=1) as coordinator:
        yield coordinator


def test_the_masked_back_ends_come_last_and_are_no_default():
    assert _native.backends()[-2:] == FORMS
    assert _native.resolve("aes", None) not in FORMS


@pytest.mark.parametrize("backend", FORMS)
@pytest.mark.parametrize("key_bytes", [16, 24, 32])
def test_every_batch_size_matches_openssl(backend, key_bytes):
    draw = random.Random(key_bytes).randbytes
    for blocks in [0, 1, 7, 8, 9, 16, 17, 31, 32, 33, 70]:
        key, data, out = draw(key_bytes), draw(16 * blocks), bytearray(16 * blocks)
        _native.run("ecb-encrypt", "aes", backend, key, b"", data, out, 0)
        assert out == openssl_ecb(key, data)


@pytest.mark.parametrize("backend", FORMS)
@pytest.mark.parametrize("mode", ["cc", "cbc", "ctr", "ofb", "ccm"])
def test_forward_modes_match_the_default_back_end(coordinator, backend, mode):
    data = random.Random(1).randbytes(1001)
    options = {"mode": mode, "key": KEY, "iv": bytes(12 if mode == "ccm" else 16)}
    expected = bytes(coordinator.encrypt_raw(data, **options))
    assert bytes(coordinator.encrypt_raw(data, backend=backend, **options)) == expected
    if mode in ("cc", "cbc"):
        with pytest.raises(CounterchainError, match="no inverse cipher"):
            coordinator.decrypt_raw(expected, backend=backend, **options)
    else:
        assert bytes(coordinator.decrypt_raw(expected, backend=backend, **options)) == data


@pytest.mark.parametrize("backend", FORMS)
def test_there_is_no_masked_des(backend):
    with pytest.raises(ValueError, match="DES has no back end"):
        _native.resolve("des", backend)


@pytest.mark.parametrize("scheme", ["data", "subbytes"])
@pytest.mark.parametrize("threads", [1, 2, 6, 16])
def test_both_parallel_schemes_give_plain_aes(scheme, threads):
    draw = random.Random(threads).randbytes
    for key, data in [(draw(16), b""), (draw(16), draw(16 * 7)), (draw(32), draw(16 * 3))]:
        assert _native.masked_on_threads(scheme, key, data, threads) == openssl_ecb(key, data)


@pytest.mark.parametrize(
    ("key", "data", "threads", "complaint"),
    [
        (KEY, bytes(16), 0, "1 to 16 threads"),
        (KEY, bytes(16), 17, "1 to 16 threads"),
        (KEY, bytes(17), 2, "whole blocks"),
        (bytes(5), bytes(16), 2, "not 5"),
    ],
)
@pytest.mark.parametrize("scheme", ["data", "subbytes"])
def test_bad_arguments_are_named(scheme, key, data, threads, complaint):
    with pytest.raises(ValueError, match=complaint):
        _native.masked_on_threads(scheme, key, data, threads)


@pytest.mark.parametrize("backend", FORMS)
@pytest.mark.parametrize("masks", ["on", "stale", "zero"])
def test_the_probed_code_still_computes_aes(backend, masks):
    data = random.Random(2).randbytes(16 * 11)
    ciphertext, _ = _native.masked_traces(backend, KEY, data, masks, 1)
    assert ciphertext == openssl_ecb(KEY, data)


@pytest.mark.parametrize("backend", FORMS)
@pytest.mark.parametrize(("masks", "distinct"), [("on", 40), ("zero", 1)])
def test_every_block_gets_masks_of_its_own(backend, masks, distinct):
    _, traces = _native.masked_traces(backend, KEY, bytes(16 * 40), masks, 1)
    length = len(traces) // 40
    assert len({traces[at : at + length] for at in range(0, len(traces), length)}) == distinct

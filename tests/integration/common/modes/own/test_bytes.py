"""Traced modes against NIST, OpenSSL and a plain evaluation of their own functions."""

import io
import random

import pytest
from counterchain import AuthenticationError, BlockMode, CounterchainError
from counterchain.common.storage import inputs
from counterchain.coordinator.hooks import CustomCoordinator
from cryptography.hazmat.decrepit.ciphers.modes import CFB, OFB
from cryptography.hazmat.primitives.ciphers import modes
from support import block_modes, reference
from support.block_modes import OFFSET, OFFSET_PARTS, evaluate, example, random_parts
from support.executors import Shuffling
from support.vectors import BACKENDS, TWO_WAY_BACKENDS, message, nist_cases

KEY, IV = bytes(range(32)), b"\xff" * 15 + b"\xf0"
STANDARD = {
    "cbc": (block_modes.CBC, modes.CBC),
    "cfb": (example("cfb"), CFB),
    "ofb": (block_modes.OFB, OFB),
    "ctr": (block_modes.CTR, modes.CTR),
}
NIST_FILES = [
    *(f"CBC{kind}{bits}" for kind in ("GFSbox", "KeySbox", "MMT") for bits in (128, 256)),
    *("OFBMMT128", "OFBMMT256", "TCBCinvperm", "TCBCpermop", "TCBCsubtab", "TCBCvarkey"),
]


def options_for(mode, key, iv, **others):
    cipher = "des" if len(key) == 8 else "aes"
    return {"mode": mode, "cipher": cipher, "key": key, "iv": iv, "insecure": True, **others}


def check_nist(coordinator, name, **others):
    mode, cases = STANDARD["ofb" if "OFB" in name else "cbc"][0], list(nist_cases(f"{name}.rsp"))
    assert cases
    for _, key, iv, plaintext, ciphertext in cases:
        options = options_for(mode, key, iv, no_pad=True, **others)
        assert coordinator.encrypt_raw(plaintext, **options) == ciphertext
        assert coordinator.decrypt_raw(ciphertext, **options) == plaintext


def check_openssl(coordinator, name, key, size, decrypts=True, **others):
    (mode, theirs), block = STANDARD[name], min(len(key), 16)
    plaintext, missing = message(size), (block - size % block) * (name == "cbc")
    encryptor = reference.cipher(key, theirs(IV[-block:])).encryptor()
    ciphertext = encryptor.update(plaintext + bytes([missing]) * missing)
    options = options_for(mode, key, IV[-block:], **others)
    assert coordinator.encrypt_raw(plaintext, **options) == ciphertext
    assert not decrypts or coordinator.decrypt_raw(ciphertext, **options) == plaintext


@pytest.mark.parametrize("backend", TWO_WAY_BACKENDS)
@pytest.mark.parametrize("name", NIST_FILES)
def test_nist_on_every_back_end(one_thread, name, backend):
    check_nist(one_thread, name, backend=backend)


@pytest.mark.parametrize("name", ["CBCMMT256", "OFBMMT128", "TCBCsubtab"])
def test_nist_on_every_executor(anywhere, name):
    check_nist(anywhere, name)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", STANDARD)
def test_openssl_on_every_back_end(one_thread, name, backend):
    two_way = backend in TWO_WAY_BACKENDS
    for key_size in 16, 24, 32, *[8] * (two_way and name != "ctr"):  # OpenSSL has no DES in CTR.
        for size in 0, 1, 16, 47, *[9001] * two_way:
            check_openssl(
                one_thread, name, KEY[:key_size], size, two_way or name != "cbc", backend=backend
            )


@pytest.mark.parametrize("name", STANDARD)
def test_openssl_on_every_executor(anywhere, name):
    check_openssl(anywhere, name, KEY, (9 << 20) + 5)


def check_random(coordinator, seed, size, backend=None):
    draw, parts = random.Random(seed), random_parts(seed)
    key, chains = draw.randbytes(draw.choice([8, 16, 32])), draw.randint(1, 16)
    iv, plaintext = draw.randbytes(min(len(key), 16) * parts["state_blocks"]), draw.randbytes(size)
    options = options_for(BlockMode("random", **parts), key, iv, processes=chains, backend=backend)
    ciphertext = evaluate(plaintext, key, iv, chains, **parts)
    assert coordinator.encrypt_raw(plaintext, **options) == ciphertext, seed
    assert coordinator.decrypt_raw(ciphertext, **options) == plaintext, seed
    return plaintext, ciphertext, options


@pytest.mark.parametrize("backend", TWO_WAY_BACKENDS)
def test_random_modes_on_every_back_end(one_thread, backend):
    for seed in range(120):
        check_random(one_thread, seed, [0, 1, 16, 100, 1000, 4999][seed % 6], backend)


def test_random_modes_in_many_tasks_and_through_pipes(monkeypatch):
    monkeypatch.setattr(inputs, "_SPOOL_FROM", 1001)
    coordinator = CustomCoordinator(Shuffling(task_bytes=256))
    for seed in range(200, 350):
        plaintext, ciphertext, options = check_random(
            coordinator, seed, seed * 37 % 2048 + seed % 2
        )
        coordinator.encrypt_raw_file(io.BytesIO(plaintext), out := io.BytesIO(), **options)
        assert out.getvalue() == ciphertext, seed
        coordinator.decrypt_raw_file(io.BytesIO(ciphertext), out := io.BytesIO(), **options)
        assert out.getvalue() == plaintext, seed


def test_random_modes_on_every_executor(anywhere):
    for seed in range(400, 406):
        check_random(anywhere, seed, 20_001)


@pytest.mark.parametrize("chains", [1, 3, 16])
@pytest.mark.parametrize("size", [2000, (9 << 20) + 3])
def test_the_example_is_counter_chain(anywhere, chains, size):
    counter = bytes([chains - 1 << 4]) + IV[1:-1] + b"\0"
    options = {"mode": example("counter_chain"), "key": KEY, "iv": counter, "processes": chains}
    ciphertext = anywhere.encrypt_raw(message(size), **options)
    assert ciphertext == reference.cc_encrypt(KEY, counter, message(size), chains)[16:]
    assert anywhere.decrypt_raw(ciphertext, **options) == message(size)


@pytest.mark.parametrize(("name", "iv"), [("pcbc", IV), ("ige", IV + IV[::-1])])
def test_the_other_examples_do_what_they_say(one_thread, name, iv):
    ecb, blocks = reference.cipher(KEY, modes.ECB()).encryptor().update, [bytes(16), IV, KEY[:16]]

    def xor(*parts):
        return bytes(a ^ b ^ c for a, b, c in zip(*parts, strict=True))

    if name == "pcbc":
        output, plain = [ecb((int.from_bytes(iv) + 1).to_bytes(16))], [bytes(16), *blocks]
    else:
        output, plain = [iv[:16]], [iv[16:], *blocks]
    for last, block in zip(plain, blocks, strict=False):
        inner, outer = (last, bytes(16)) if name == "pcbc" else (bytes(16), last)
        output.append(xor(ecb(xor(block, output[-1], inner)), outer, bytes(16)))
    options = {"mode": example(name), "key": KEY, "iv": iv, "processes": 1, "no_pad": True}
    assert one_thread.encrypt_raw(b"".join(blocks), **options) == b"".join(output[1:])
    assert one_thread.decrypt_raw(b"".join(output[1:]), **options) == b"".join(blocks)


@pytest.mark.parametrize(
    ("mode", "direction", "parallel"),
    [
        (block_modes.CTR, "encrypt", True),
        (block_modes.CBC, "decrypt", True),
        (example("cfb"), "decrypt", True),
        (OFFSET, "encrypt", True),
        (OFFSET, "decrypt", True),
        (block_modes.CBC, "encrypt", False),
        (block_modes.OFB, "decrypt", False),
    ],
)
def test_blocks_that_do_not_wait_are_shared_out(one_thread, mode, direction, parallel):
    options = {"mode": mode, "key": KEY, "iv": IV * (2 if mode is OFFSET else 1)}
    plaintext = message(3000)
    ciphertext = one_thread.encrypt_raw(plaintext, **options)
    if mode is OFFSET:
        assert ciphertext == evaluate(plaintext, KEY, IV * 2, 1, **OFFSET_PARTS)
    given, wanted = (plaintext, ciphertext) if direction == "encrypt" else (ciphertext, plaintext)
    call = getattr(CustomCoordinator(executor := Shuffling()), f"{direction}_raw")
    assert call(given, **options) == wanted
    assert (executor.most_waiting_bytes > 2000) == parallel


def test_a_wrong_tag_lets_nothing_out(one_thread):
    options = {"mode": OFFSET, "key": KEY, "iv": IV * 2}
    damaged = bytearray(one_thread.encrypt_raw(message(5000), **options))
    damaged[100] ^= 1
    with pytest.raises(AuthenticationError, match="tag does not match"):
        CustomCoordinator(Shuffling()).decrypt_raw_file(
            io.BytesIO(damaged), out := io.BytesIO(), **options
        )
    assert out.getvalue() == b""
    with pytest.raises(AuthenticationError):
        one_thread.decrypt_raw(damaged, out=(buffer := bytearray(6000)), **options)
    assert not any(buffer)


@pytest.mark.parametrize("size", [0, 15, 16, 17, 31])
def test_a_ciphertext_of_the_wrong_length_is_refused(one_thread, size):
    with pytest.raises(AuthenticationError):
        one_thread.decrypt_raw(bytes(size), mode=OFFSET, key=KEY, iv=IV * 2)


@pytest.mark.parametrize("size", [0, 5, 16, 1000])
def test_out_needs_only_the_plaintexts_size(one_thread, size):
    options = {"mode": example("pcbc"), "key": KEY, "iv": IV}
    ciphertext = one_thread.encrypt_raw(message(size), **options)
    assert one_thread.decrypt_raw(ciphertext, out=bytearray(size), **options) == message(size)
    if size:
        with pytest.raises(CounterchainError, match="larger buffer"):
            one_thread.decrypt_raw(ciphertext, out=bytearray(size - 1), **options)


def test_a_back_end_without_an_inverse_says_so(one_thread):
    with pytest.raises(CounterchainError, match="no inverse"):
        one_thread.decrypt_raw(bytes(32), mode=block_modes.CBC, key=KEY, iv=IV, backend="masked")

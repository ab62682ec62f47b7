"""Tweakable parallel OFB against a model made of OpenSSL's parts, on each of its three paths."""

import random
from contextlib import closing

import pytest
from counterchain.common.kernels import Kernel
from counterchain.common.watcher import Watcher
from counterchain.coordinator import CounterchainError
from counterchain.coordinator.hooks import CustomCoordinator
from counterchain.coordinator.runtime.budget import BUDGET_BYTES
from counterchain.coordinator.runtime.config import ExecutorConfig
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from support.commands import fail, run
from support.vectors import BACKENDS, message

KEY, IV = random.Random(1).randbytes(32), random.Random(2).randbytes(16)
K1, K2 = KEY[:16], KEY[16:]
XEX = {"mode": "xex-ofb", "key": KEY, "iv": IV}
FLAGS = "--mode", "xex-ofb", "--key-hex", KEY.hex(), "--iv-hex", IV.hex()

both_modes = pytest.mark.parametrize("mode", ["xex-ofb", "xe-ofb"])


def xor(a, b):
    return bytes(x ^ y for x, y in zip(a, b, strict=False))


def openssl(key, mode):
    return Cipher(algorithms.AES(key), mode).encryptor().update


def xts_keystream(primary, secondary, count):
    """A XEX chain is XTS fed its own output. XTS's block 0 has the undoubled tweak: skip it."""
    fed = bytes(16) + openssl(secondary, modes.ECB())(IV)
    for _ in range(count):
        fed += openssl(primary + secondary, modes.XTS(IV))(fed)[-16:]
    return fed[32:]


@pytest.mark.parametrize("backend", BACKENDS)
def test_xex_steps_its_tweak_as_openssls_xts_does(one_thread, backend):
    wanted = xor(xts_keystream(K1, K2, 300), xts_keystream(K2, K1, 300))
    assert one_thread.encrypt_raw(bytes(4800), **XEX, backend=backend, insecure=True) == wanted


@pytest.mark.parametrize("backend", BACKENDS)
def test_xe_has_the_same_tweaks(backend):
    """Undoing the cipher on a chain's blocks lays its tweaks bare. XTS must mask with those."""
    start, plain = openssl(K2, modes.ECB())(IV), bytes(4800)
    stream = Kernel("xe-chain", "aes", K1, backend).apply(2 * start, plain)
    tweaks = xor(Cipher(algorithms.AES(K1), modes.ECB()).decryptor().update(stream), start + stream)
    wanted = openssl(KEY, modes.XTS(IV))(bytes(16) + plain)[16:]
    assert xor(openssl(K1, modes.ECB())(tweaks), tweaks) == wanted


@both_modes
@pytest.mark.parametrize("buffer_size", [1, 1000, 14_000, 4 << 20])
def test_the_buffer_size_never_changes_the_bytes(one_thread, mode, buffer_size):
    options = XEX | {"mode": mode}
    for size in 0, 5, 2003, min(300 * buffer_size, 5 << 20) + 1:
        wanted = one_thread.encrypt_raw(message(size), **options)
        assert one_thread.encrypt_raw(message(size), **options, buffer_size=buffer_size) == wanted


@both_modes
def test_a_message_of_many_pieces_is_the_same_anywhere(anywhere, mode):
    data = message((5 << 20) + 7)
    starts = (2 * openssl(half, modes.ECB())(IV) for half in (K2, K1))
    wanted = Kernel(mode, "aes", KEY).apply(b"".join(starts), data)
    assert anywhere.encrypt_raw(data, **XEX | {"mode": mode}) == wanted


class Relay(Watcher):
    def __init__(self):
        self.first, self.second = set(), set()
        self.between = self.most_between = 0

    def assisted(self, task, result):
        self.first.add(result.worker)
        self.between += task.size
        self.most_between = max(self.most_between, self.between)

    def advanced(self, task, result):
        self.second.add(result.worker)
        self.between -= task.size


@pytest.fixture(scope="module")
def two_workers():
    with closing(ExecutorConfig(workers=2).open()) as executor:
        assert executor.up == 2
        yield executor


@pytest.mark.parametrize("size", [1, 100, 200_000, 2 * BUDGET_BYTES])
@pytest.mark.usefixtures("patient")
def test_two_workers_take_a_chain_each(two_workers, one_thread, size):
    relay = Relay()
    ciphertext = CustomCoordinator(two_workers, relay).encrypt_raw(bytes(size), **XEX)
    assert ciphertext == one_thread.encrypt_raw(bytes(size), **XEX)
    assert relay.most_between <= BUDGET_BYTES + (1 << 20)
    assert len(relay.first | relay.second) == 2
    assert len(relay.first) == len(relay.second) == 1


@pytest.mark.parametrize("how", [("--workers", 2), ("--buffer-size", 64_000)])
def test_a_pipe_streams(one_thread, how):
    data = message((5 << 20) + 3)
    piped = run("raw", "encrypt", *FLAGS, *how, input=data).stdout
    assert piped == one_thread.encrypt_raw(data, **XEX)


@both_modes
def test_equal_halves_are_refused(one_thread, mode):
    with pytest.raises(CounterchainError, match=r"halves are equal.*plaintext"):
        one_thread.encrypt_raw(b"", mode=mode, key=K1 + K1, iv=IV)


def test_a_buffer_past_the_limit_is_refused():
    assert "4,194,304" in fail("raw", "encrypt", *FLAGS, "--buffer-size", 10**9)

"""The modes against an independent library, for any length, split, alignment and kind of I/O."""

import array
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from counterchain.common.modes.registry import prepare
from counterchain.coordinator import AuthenticationError, CounterchainError
from counterchain.coordinator.hooks import CustomCoordinator
from counterchain.coordinator.runtime import budget
from cryptography.hazmat.decrepit.ciphers.modes import OFB
from cryptography.hazmat.primitives.ciphers import modes
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from hypothesis import given
from hypothesis import strategies as st
from support import reference
from support.commands import run
from support.executors import Shuffling, run_plan
from support.vectors import message

BASELINES = ["cc", "cbc", "ecb", "ctr", "ofb", "ccm"]
KEY, IV = bytes(range(32)), bytes(range(100, 116))
CC = {"mode": "cc", "key": KEY, "iv": IV}


def expected(plaintext, mode, key, iv, processes, **_):
    if mode == "cc":
        return reference.cc_encrypt(key, iv, plaintext, processes)
    if mode == "ccm":
        return AESCCM(key).encrypt(iv, plaintext, None)
    if mode in ("cbc", "ecb"):
        block = min(len(key), 16)
        missing = block - len(plaintext) % block
        plaintext += bytes([missing]) * missing
    chosen = {"cbc": modes.CBC, "ctr": modes.CTR, "ofb": OFB}.get(mode, lambda _: modes.ECB())
    return reference.cipher(key, chosen(iv)).encryptor().update(plaintext)


@st.composite
def requests(draw, mode):
    key_size = draw(st.sampled_from([16, 24, 32] + ([] if mode in ("ctr", "ccm") else [8])))
    iv_size = {"ecb": 0, "ccm": draw(st.integers(7, 12))}.get(mode, min(key_size, 16))
    near_wrap = st.just(b"\xff" * iv_size)
    return {
        "mode": mode,
        "cipher": "des" if key_size == 8 else "aes",
        "key": draw(st.binary(min_size=key_size, max_size=key_size)),
        "iv": draw(st.binary(min_size=iv_size, max_size=iv_size) | near_wrap),
        "processes": draw(st.integers(1, 16)),
        "insecure": True,
    }


lengths = st.integers(0, 300) | st.integers(0, 20_000) | st.sampled_from([512, 1024, 8192])


@pytest.mark.parametrize("mode", BASELINES)
@given(data=st.data(), length=lengths, skew=st.integers(0, 63))
def test_unaligned_buffers(one_thread, mode, data, length, skew):
    options, plaintext = data.draw(requests(mode)), message(length)
    ciphertext = expected(plaintext, **options)
    out = bytearray(b"\xaa" * (skew + len(ciphertext) + 5))
    skewed = memoryview(bytes(skew) + plaintext)[skew:]
    assert one_thread.encrypt_raw(skewed, out=memoryview(out)[skew:], **options) == ciphertext
    assert out == b"\xaa" * skew + ciphertext + b"\xaa" * 5
    assert one_thread.decrypt_raw(ciphertext, out=bytearray(length), **options) == plaintext


def through_files(executor, plan, data, pipe_in, pipe_out):
    """An output given as a descriptor is written in order, as a pipe is."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = f"{folder}/in", f"{folder}/out"
        with open(source, "wb") as file:
            file.write(data)
        reader, writer = os.pipe()
        os.write(writer, data)
        os.close(writer)
        with open(reader, "rb"), open(output, "wb") as stream:
            ends = reader if pipe_in else source, stream.fileno() if pipe_out else output
            run_plan(plan, *ends, executor)
        with open(output, "rb") as file:
            return file.read()


@pytest.mark.parametrize("mode", BASELINES)
@given(
    data=st.data(),
    length=lengths,
    slots=st.integers(1, 20),
    pipes=st.tuples(st.booleans(), st.booleans()),
)
def test_pieces_in_any_order(mode, data, length, slots, pipes):
    options, plaintext = data.draw(requests(mode)), message(length)
    ciphertext = expected(plaintext, **options)
    chosen, request = prepare(**options)
    executor = Shuffling(slots)
    encrypted = through_files(executor, lambda j: chosen.encrypt(j, request), plaintext, *pipes)
    decrypted = through_files(executor, lambda j: chosen.decrypt(j, request), ciphertext, *pipes)
    assert (encrypted, decrypted) == (ciphertext, plaintext)


@pytest.mark.parametrize("mode", ["cc", "cbc", "ctr", "ccm"])
def test_a_long_message_on_every_executor(anywhere, mode):
    options = {"mode": mode, "key": KEY, "iv": IV[:12] if mode == "ccm" else IV, "processes": 3}
    plaintext = message(13_000_001)
    ciphertext = expected(plaintext, **options)
    assert anywhere.encrypt_raw(plaintext, **options) == ciphertext
    assert anywhere.decrypt_raw(ciphertext, **options) == plaintext


@pytest.mark.parametrize("mode", ["cc", "ctr"])
def test_the_window_bounds_what_is_in_flight(monkeypatch, mode):
    monkeypatch.setattr(budget, "BUDGET_BYTES", 40_000)
    executor = Shuffling(slots=16, task_bytes=4096)
    CustomCoordinator(executor).encrypt_raw(message(1_000_000), mode=mode, key=KEY, iv=IV)
    assert executor.tasks > 200
    assert 20_000 < executor.most_waiting_bytes <= 40_000 + 4096


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl command")
@pytest.mark.parametrize(
    "name",
    ["aes-128-cbc", "aes-192-ecb", "aes-256-ctr", "aes-256-ofb", "des-cbc", "des-ecb", "des-ofb"],
)
def test_raw_and_openssl_read_each_other(name):
    cipher, *bits, mode = name.split("-")
    key, iv = (KEY[: int(bits[0]) // 8], IV) if bits else (KEY[:8], IV[:8])
    ours = ["--mode", mode, "--cipher", cipher, "--key-hex", key.hex(), "--insecure"]
    theirs = ["openssl", "enc", f"-{name}", "-K", key.hex()]
    if mode != "ecb":
        ours, theirs = [*ours, "--iv-hex", iv.hex()], [*theirs, "-iv", iv.hex()]
    if cipher == "des":
        theirs += ["-provider", "legacy", "-provider", "default"]
    plaintext = message(100_003)
    ciphertext = run("raw", "encrypt", *ours, input=plaintext).stdout
    assert subprocess.check_output([*theirs, "-d"], input=ciphertext) == plaintext
    ciphertext = subprocess.check_output(theirs, input=plaintext)
    assert run("raw", "decrypt", *ours, input=ciphertext).stdout == plaintext


def test_cc_picks_a_fresh_counter(one_thread):
    first, second = (one_thread.encrypt_raw(b"same", mode="cc", key=KEY) for _ in range(2))
    assert first[:16] != second[:16]
    assert one_thread.decrypt_raw(second, mode="cc", key=KEY) == b"same"


def test_cc_has_one_error_for_mac_padding_and_process_count(one_thread):
    ciphertext = one_thread.encrypt_raw(message(1000), processes=4, **CC)
    bad_mac, bad_padding = bytearray(ciphertext), bytearray(ciphertext)
    bad_mac[-1] ^= 1
    bad_padding[-33] ^= 0x80
    # Five blocks cannot make four processes: two blocks each leaves three.
    bad_count = ciphertext[:16] + ciphertext[-96:]
    errors = set()
    for damaged in bad_mac, bad_padding, bad_count:
        with pytest.raises(AuthenticationError) as caught:
            one_thread.decrypt_raw(damaged, mode="cc", key=KEY)
        errors.add(str(caught.value))
    assert len(errors) == 1


@pytest.mark.parametrize("length", [100, 1_000_000])
def test_ccm_leaves_no_unverified_plaintext(threads, length):
    options = {"mode": "ccm", "key": KEY, "iv": IV[:12]}
    damaged, out = bytearray(threads.encrypt_raw(message(length), **options)), bytearray(length)
    damaged[0] ^= 1
    with pytest.raises(AuthenticationError, match="tag"):
        threads.decrypt_raw(damaged, out=out, **options)
    assert out == bytes(length)


def test_any_buffer_will_do(one_thread):
    numbers = array.array("I", range(100))
    assert one_thread.encrypt_raw(numbers, **CC) == one_thread.encrypt_raw(numbers.tobytes(), **CC)
    strided = memoryview(message(100))[::2]
    assert one_thread.encrypt_raw(strided, **CC) == one_thread.encrypt_raw(bytes(strided), **CC)
    assert type(one_thread.encrypt_raw(numbers, **CC)) is bytes


def test_out_may_be_the_data(one_thread):
    buffer = bytearray(message(1000) + bytes(48))
    ciphertext = one_thread.encrypt_raw(memoryview(buffer)[:1000], out=buffer, **CC)
    assert ciphertext == reference.cc_encrypt(KEY, IV, message(1000), 16)
    assert one_thread.decrypt_raw(ciphertext, out=buffer, **CC) == message(1000)


def test_threads_can_share_a_coordinator(workers):
    def correct(length):
        plaintext = message(length)
        return workers.encrypt_raw(plaintext, **CC) == reference.cc_encrypt(KEY, IV, plaintext, 16)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(correct, range(0, 200_000, 9999)))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"mode": "gcm"}, "no mode 'gcm'"),
        ({"key": KEY[:31]}, "31 bytes.*16, 24 or 32"),
        ({"key": KEY.hex()}, "must be bytes"),
        ({"iv": IV[:8]}, "IV has 8 bytes"),
        ({"mode": "ctr", "iv": None}, "needs an IV"),
        ({"mode": "ecb", "insecure": True}, "takes no IV"),
        ({"mode": "ecb", "iv": None}, "insecure=True"),
        ({"cipher": "des", "key": KEY[:8], "iv": IV[:8]}, "insecure=True"),
        ({"backend": "textbook"}, "insecure=True"),
        ({"backend": "quantum"}, "quantum"),
        ({"mode": "ccm", "cipher": "des"}, "does not run over des"),
        ({"mode": "ccm", "iv": IV[:13]}, "at most 65,535 bytes"),
        ({"processes": 0}, "1 to 16"),
        ({"processes": 17}, "1 to 16"),
        ({"no_pad": True}, "always pads"),
        ({"mode": "cbc", "no_pad": True}, "whole number of 16-byte blocks"),
        ({"sector_size": 512}, "takes no sector size"),
        ({"out": bytearray(10)}, "needs 70,048"),
        ({"out": bytes(80_000)}, "writable"),
    ],
)
def test_bad_requests_name_their_cause(one_thread, change, complaint):
    with pytest.raises(CounterchainError, match=complaint) as caught:
        one_thread.encrypt_raw(message(70_001), **CC | change)
    assert KEY.hex()[:16] not in str(caught.value)

"""The known answers that a worker gives at its start."""

from binascii import crc32

import pytest
from counterchain.common import _native
from counterchain.common.errors import CounterchainError
from counterchain.common.self_test import CASES, SEGMENT_ANSWER, answer_to, pattern, self_test
from cryptography.hazmat.primitives.ciphers import modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from support.reference import cipher, sealed_segment
from support.vectors import TWO_WAY_BACKENDS


def name(case):
    return f"{case.cipher}-{case.kernel}"


@pytest.mark.parametrize("case", CASES, ids=name)
def test_every_back_end_gives_the_answer(case):
    backends = [None, "textbook"] if case.cipher == "ecsc" else TWO_WAY_BACKENDS
    assert {answer_to(case, backend) for backend in backends} == {case.answer}


@pytest.mark.parametrize("case", [it for it in CASES if it.kernel[:3] == "cbc"], ids=name)
def test_the_answers_for_cbc_are_openssls(case):
    data, block = pattern(case.lanes * case.stride), len(case.state)
    output = states = tags = b""
    for j in range(case.lanes):
        lane = data[j * case.stride :][: case.stride]
        cbc, encrypts = cipher(pattern(case.key_bytes), modes.CBC(case.state)), "enc" in case.kernel
        output += (out := (cbc.encryptor() if encrypts else cbc.decryptor()).update(lane))
        states += (out if encrypts else lane)[-block:]
        tags += AESGCM(pattern(32)).encrypt((j + 1).to_bytes(12), b"", out)
    assert crc32(output + states + tags) == case.answer


@pytest.mark.parametrize("case", CASES, ids=name)
def test_one_wrong_bit_in_any_kernel_is_named(monkeypatch, case):
    def flipping(kernel, cipher, backend, key, states, data, out, stride, run=_native.run):
        states = run(kernel, cipher, backend, key, states, data, out, stride)
        out[-1] ^= (kernel, cipher) == case[:2]
        return states

    monkeypatch.setattr(_native, "run", flipping)
    with pytest.raises(CounterchainError, match=f"{case.kernel} gives a wrong .* {case.cipher} "):
        self_test.__wrapped__()


def test_the_answer_for_segments_is_the_specified_one():
    place, plaintext = bytes(8) + (9000).to_bytes(4) + bytes(4) + b"\1", pattern(9000)
    sealed = sealed_segment(pattern(96), place, pattern(16), plaintext, 16)
    assert crc32(sealed + plaintext + place + b"\x10" + pattern(16) + b"\1") == SEGMENT_ANSWER


@pytest.mark.parametrize("wrong", [_native.SEAL_SEGMENT, _native.OPEN_SEGMENT])
def test_one_wrong_bit_in_a_segment_is_named(monkeypatch, wrong):
    def flipping(kernel, *arguments, run=_native.run_segment):
        state = run(kernel, *arguments)
        arguments[-1][0] ^= kernel == wrong
        return state

    monkeypatch.setattr(_native, "run_segment", flipping)
    with pytest.raises(CounterchainError, match=f"{wrong} .*gives a wrong"):
        self_test.__wrapped__()

"""The known answers that a worker gives at its start."""

from binascii import crc32

import pytest
from counterchain.common import _native
from counterchain.common.errors import CounterchainError
from counterchain.common.self_test import CASES, answer_to, pattern, self_test
from cryptography.hazmat.primitives.ciphers import modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from support.reference import cipher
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

"""Every mode's known answers on every back end and executor, and NIST's response files."""

from hashlib import sha256

import pytest
from counterchain.common.modes.registry import MODES
from support.vectors import (
    BACKENDS,
    KNOWN_ANSWERS,
    TWO_WAY_BACKENDS,
    message,
    nist_cases,
    options_of,
)


def check(coordinator, case, **extra):
    plaintext, options = message(case["length"]), options_of(case) | extra
    ciphertext = coordinator.encrypt_raw(plaintext, **options)
    if "output" in case:
        assert ciphertext.hex() == case["output"]
    else:
        assert sha256(ciphertext).hexdigest() == case["output_sha256"]
    if extra.get("backend", "portable") in TWO_WAY_BACKENDS:
        assert coordinator.decrypt_raw(ciphertext, **options) == plaintext


def cases_for(mode):
    cases = [case for case in KNOWN_ANSWERS if case["mode"] == mode]
    assert cases, f"add known answers for {mode}"
    return cases


@pytest.mark.parametrize("mode", MODES)
def test_on_every_executor(anywhere, mode):
    for case in cases_for(mode):
        check(anywhere, case)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("mode", [name for name, mode in MODES.items() if "aes" in mode.keys])
def test_on_every_back_end(one_thread, mode, backend):
    for case in cases_for(mode):
        if case["cipher"] == "aes" or backend in TWO_WAY_BACKENDS:
            check(one_thread, case, backend=backend)


AES_FILES = [
    f"{kind}{bits}.rsp"
    for kind in ("CBCGFSbox", "CBCKeySbox", "CBCMMT", "OFBMMT")
    for bits in (128, 256)
]
DES_FILES = [f"TCBC{kind}.rsp" for kind in ("invperm", "permop", "subtab", "varkey")]


@pytest.mark.parametrize(
    ("name", "backend"),
    [(name, backend) for name in AES_FILES for backend in BACKENDS]
    + [(name, backend) for name in DES_FILES for backend in TWO_WAY_BACKENDS],
)
def test_nist(one_thread, name, backend):
    cipher = "des" if name in DES_FILES else "aes"
    mode = "ofb" if name.startswith("OFB") else "cbc"
    cases = list(nist_cases(name))
    assert len(cases) >= 10
    for _, key, iv, plaintext, ciphertext in cases:
        options = {"mode": mode, "cipher": cipher, "key": key, "iv": iv, "backend": backend}
        options |= {"no_pad": True, "insecure": True}
        assert one_thread.encrypt_raw(plaintext, **options) == ciphertext
        if backend in TWO_WAY_BACKENDS:
            assert one_thread.decrypt_raw(ciphertext, **options) == plaintext


@pytest.mark.parametrize("backend", BACKENDS)
def test_nist_monte_carlo(one_thread, backend):
    """Each record is 1,000 chained blocks, each fed the output from two blocks before."""
    cases = list(nist_cases("CBCMCT128.rsp"))
    for encrypting, key, iv, plaintext, ciphertext in cases[::25]:
        if not encrypting and backend not in TWO_WAY_BACKENDS:
            continue
        crypt = one_thread.encrypt_raw if encrypting else one_thread.decrypt_raw
        block, earlier = plaintext if encrypting else ciphertext, iv
        for _ in range(1000):
            options = {"key": key, "iv": iv, "backend": backend, "insecure": True}
            out = crypt(block, mode="cbc", no_pad=True, **options)
            iv, block, earlier = out if encrypting else block, earlier, out
        assert out == (ciphertext if encrypting else plaintext)

"""A user's program that calls every raw mode with every keyword of the first release.

Its argument is the keywords of `Coordinator`, in JSON. It prints a digest of each ciphertext.
"""

import hashlib
import json
import random
import sys

from counterchain.coordinator import Coordinator

KEY, IV = bytes(range(32)), bytes(range(100, 116))
DES = {"cipher": "des", "key": KEY[:8], "iv": IV[:8], "insecure": True}
OPTIONAL = (
    *("cipher", "iv", "processes", "no_pad", "backend", "insecure"),
    *("sector_size", "first_sector", "buffer_size", "out"),
)
CASES = {
    "cc": {"mode": "cc", "iv": IV},
    "cc, 3 chains": {"mode": "cc", "iv": IV, "processes": 3, "cipher": "aes", "key": KEY[:24]},
    "cc, DES": {"mode": "cc", **DES},
    "cc, textbook": {"mode": "cc", "iv": IV, "backend": "textbook", "insecure": True},
    "cbc": {"mode": "cbc", "iv": IV, "no_pad": False, "insecure": False},
    "cbc, no padding": {"mode": "cbc", "iv": IV, "no_pad": True, "key": KEY[:16]},
    "cbc, DES": {"mode": "cbc", **DES},
    "ctr": {"mode": "ctr", "iv": IV, "processes": 2},
    "ctr, portable": {"mode": "ctr", "iv": IV, "backend": "portable"},
    "ctr, masked": {"mode": "ctr", "iv": IV, "backend": "masked"},
    "ecb": {"mode": "ecb", "insecure": True},
    "ofb": {"mode": "ofb", "iv": IV},
    "ccm": {"mode": "ccm", "iv": IV[:11]},
    "xex-ofb": {"mode": "xex-ofb", "iv": IV},
    "xex-ofb, buffered": {"mode": "xex-ofb", "iv": IV, "buffer_size": 65536},
    "xe-ofb": {"mode": "xe-ofb", "iv": IV, "buffer_size": 0},
    "sector-cbc": {"mode": "sector-cbc"},
    "sector-cbc, part": {"mode": "sector-cbc", "sector_size": 4096, "first_sector": 256},
    "ecsc": {"mode": "ecsc", "iv": IV, "key": KEY[:16], "insecure": True},
}
SHORT, LONG = 4096, 1 << 20  # A worker answers tasks of up to 64 KiB by another path.


def digest(coordinator, plain, options):
    sealed = coordinator.encrypt_raw(plain, **options)
    opened = coordinator.decrypt_raw(sealed, **options)
    assert type(sealed) is type(opened) is bytes and opened == plain, options
    return hashlib.sha256(sealed).hexdigest()


def check_other_spellings(coordinator, plain, options):
    """None stands for an option's default, `data` has a name, and `out` takes the result."""
    sealed = coordinator.encrypt_raw(plain, **options)
    options = dict.fromkeys(OPTIONAL) | options
    for call, data, expected in [
        (coordinator.encrypt_raw, plain, sealed),
        (coordinator.decrypt_raw, sealed, plain),
    ]:
        assert call(data=bytearray(data), **options) == expected, options
        out = bytearray(len(data) + 48)
        view = call(memoryview(data), **options | {"out": out})
        assert type(view) is memoryview and view == out[: len(view)] == expected, options


where, digests = json.loads(sys.argv[1]), {}
with Coordinator(**where) as coordinator:
    for name, case in CASES.items():
        options = {"key": KEY} | case
        for size in [SHORT] if name == "ecsc" else [SHORT, LONG]:
            plain = random.Random(size).randbytes(size)
            digests[f"{name}: {size}"] = digest(coordinator, plain, options)
        if not where:  # Only the coordinator sees these, so once is enough.
            check_other_spellings(coordinator, plain[:SHORT], options)
print(json.dumps(digests))

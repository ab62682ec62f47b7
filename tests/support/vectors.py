"""Known answers: the project's own, and NIST's from a folder beside the checkout."""

import json
from pathlib import Path

import pytest
from counterchain.common import _native

TESTS = Path(__file__).parent.parent
FIXTURES = TESTS / "fixtures"
NIST = TESTS.parent.parent / "shared" / "vectors" / "nist"
NO_NIST = "their response files are not in ../shared/vectors/nist"
KNOWN_ANSWERS = json.loads((TESTS / "vectors" / "known-answers.json").read_text())

BACKENDS = _native.backends()
TWO_WAY_BACKENDS = [name for name in BACKENDS if not name.startswith("masked")]


def message(length):
    """Byte `i` is `i mod 251`."""
    return (bytes(range(251)) * (length // 251 + 1))[:length]


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def options_of(case):
    """A known answer's keywords for the raw calls."""
    names = "mode", "cipher", "processes", "sector_size", "first_sector"
    options = {name: case[name] for name in names if name in case}
    key, iv = bytes.fromhex(case["key"]), bytes.fromhex(case["iv"])
    return {**options, "key": key, "iv": iv, "insecure": True}


def nist_cases(name):
    """Yield (encrypting, key, iv, plaintext, ciphertext) from a CAVP response file."""
    if not NIST.is_dir():
        pytest.skip(NO_NIST)
    encrypting, fields = True, {}
    for line in (NIST / name).read_text().splitlines():
        if line.startswith("["):
            encrypting = line == "[ENCRYPT]"
        field, _, value = line.partition(" = ")
        if field in ("KEY", "KEYs", "IV", "PLAINTEXT", "CIPHERTEXT"):
            fields[field.rstrip("s")] = bytes.fromhex(value)
        if len(fields) == 4:
            yield encrypting, *map(fields.pop, ("KEY", "IV", "PLAINTEXT", "CIPHERTEXT"))

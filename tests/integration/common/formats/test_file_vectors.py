"""The format's page, by its vectors and its example, and the frozen files of version 2."""

import json
import re

import counterchain
import pyrage
import pytest
from counterchain.common.formats import keys
from support import file_vectors, reference
from support.vectors import FIXTURES, TESTS, message

PAGE = (TESTS.parent / "docs" / "file-format.md").read_text()
CASES = {
    f"v{version}: {case['name']}": case
    for version in (1, 2)
    for case in json.loads((TESTS / "vectors" / f"files-v{version}.json").read_text())["cases"]
}
GOOD = [name for name, case in CASES.items() if "plaintext" in case]
ERRORS = {
    "foreign": "is not a counterchain file",
    "newer version": "newer than this program's",
    "truncated": "is truncated",
    "damaged header": "the header of .* is damaged",
    "impossible header": "impossible values|asks for",
    "wrong secret": "^wrong (key|passphrase|identity)",
    "altered header": "the header of .* was altered",
    "bad label": "damaged at the start of segment|repeated segment|swapped or missing",
    "not authentic": "fails its check",
    "trailing data": "has data appended",
}


def secret_of(case):
    key = bytes.fromhex(case["key"]) if "key" in case else None
    return {"key": key, "passphrase": case.get("passphrase"), "identities": case.get("identity")}


@pytest.mark.parametrize("name", GOOD)
def test_a_good_vector_opens(name):
    case = CASES[name]
    file, plaintext = bytes.fromhex(case["file"]), bytes.fromhex(case["plaintext"])
    key, passphrase, identity = secret_of(case).values()
    assert counterchain.decrypt(file, **secret_of(case)) == plaintext

    passphrase = passphrase and keys.passphrase_bytes(passphrase).decode()
    identity = identity and pyrage.x25519.Identity.from_str(identity)
    assert reference.read_file(file, key, passphrase, identity) == plaintext


@pytest.mark.parametrize("name", [name for name in CASES if name not in GOOD])
def test_a_bad_vector_gives_its_error(name, one_thread, tmp_path):
    case = CASES[name]
    (tmp_path / "file").write_bytes(bytes.fromhex(case["file"]))
    with pytest.raises(counterchain.CounterchainError, match=ERRORS[case["error"]]):
        one_thread.verify_file(tmp_path / "file", **secret_of(case))


def test_the_vectors_are_the_writers_but_for_ages_randomness():
    written = [*file_vectors.version_1(), *file_vectors.version_2()]
    for case, frozen in zip(written, CASES.values(), strict=True):
        assert case == frozen or b"-> X25519".hex() in case["file"]


def test_the_page_names_every_error():
    assert {case.get("error") for case in CASES.values()} == {*ERRORS, None}
    assert [error for error in ERRORS if f"`{error}`" not in PAGE] == []


def test_the_pages_example():
    example = PAGE.partition("## Example")[2].partition("\n## ")[0]
    file = bytes.fromhex("".join(re.findall(r"(?m)^    ([0-9a-f]+)\b", example)))
    header = file_vectors.header_v2(file_vectors.key_slot(0))
    assert file == header + file_vectors.segment(file_vectors.FILE_KEYS, 0, b"hello")
    assert counterchain.decrypt(file, key=file_vectors.KEY) == b"hello"


def ends_a_line(character):
    return len(f"a{character}b".splitlines()) == 2


@pytest.mark.parametrize(
    ("term", "holds"), [("white space", str.isspace), ("line ends", ends_a_line)]
)
def test_the_pages_characters_are_pythons(term, holds):
    row = re.search(rf"(?m)^\| {term} \|(.*)", PAGE)[1]
    spans = re.findall(r"U\+(\w+)(?: to U\+(\w+))?", row)
    listed = [c for low, high in spans for c in range(int(low, 16), int(high or low, 16) + 1)]
    assert listed == [c for c in range(0x10000) if holds(chr(c))]


@pytest.mark.parametrize(
    ("name", "secret"),
    [
        ("keys", {"key": FIXTURES / "key-v1.key"}),
        ("keys", {"key": FIXTURES / "key-v1-id.key"}),
        ("passphrase", {"passphrase": "corr\u00e9ct horse"}),
        ("recipients", {"identities": FIXTURES / "identity-age"}),
        ("recipients", {"identities": FIXTURES / "identity-ssh-ed25519"}),
        ("recipients", {"identities": FIXTURES / "identity-ssh-rsa", "passphrase": "sesame"}),
        ("rekeyed", {"identities": FIXTURES / "identity-age"}),
    ],
)
def test_version_2_still_opens(name, secret):
    file = (FIXTURES / f"file-v2-{name}.cc").read_bytes()
    assert counterchain.decrypt(file, **secret) == message(800)


def test_a_stranger_reads_the_frozen_files():
    def read(name, **secret):
        return reference.read_file((FIXTURES / f"file-v2-{name}.cc").read_bytes(), **secret)

    identity = pyrage.x25519.Identity.from_str((FIXTURES / "identity-age").read_text().split()[-1])
    assert read("keys", key=keys.read_key(FIXTURES / "key-v1-id.key")) == message(800)
    assert read("passphrase", passphrase="corr\u00e9ct horse") == message(800)
    assert read("recipients", identity=identity) == message(800)
    assert read("rekeyed", identity=identity) == message(800)


def test_the_rekeyed_file_has_version_1s_body():
    body = (FIXTURES / "file-v1-key.cc").read_bytes()[100:]
    assert (FIXTURES / "file-v2-rekeyed.cc").read_bytes().endswith(body)

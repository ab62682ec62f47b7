"""Keys and passphrases as people save them."""

import hashlib
from itertools import product

import pytest
from counterchain.common.formats import keys
from counterchain.common.formats.secret import Secret
from counterchain.coordinator import CounterchainError
from support.vectors import FIXTURES

CLEAN = (FIXTURES / "key-v1.key").read_text()
HEX = CLEAN.split("-")[-1].strip()
WITH_ID = (FIXTURES / "key-v1-id.key").read_text()
ID_LINE, KEY_LINE = WITH_ID.splitlines()
ID = ID_LINE.split()[4].strip(".")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.upper(),
        CLEAN.strip(),
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        f"\n\n  {CLEAN}  \n\n",
        HEX,
        f"{HEX[:60]}\n{HEX[60:]}\n",
    ],
)
def test_a_key_survives_editors(tmp_path, text):
    (tmp_path / "key").write_bytes(text.encode())
    assert Secret.of(tmp_path / "key", None).material == bytes.fromhex(HEX)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "holds no key"),
        (CLEAN.encode() * 2, "several keys"),
        (CLEAN.replace("key-1", "key-2").encode(), "newer format"),
        (CLEAN.encode()[:-3], "31 bytes"),
        (CLEAN.encode()[:-2], "not whole bytes of hex"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (b"# public key: age1qq\nAGE-SECRET-KEY-1" + HEX.encode(), "an age identity"),
        (b"age1" + HEX.encode(), "an age recipient"),
        (b"0" * (2 << 20), "over 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_key_is_named_and_never_shown(tmp_path, content, complaint):
    (tmp_path / "key").write_bytes(content)
    with pytest.raises(CounterchainError, match=complaint) as caught:
        Secret.of(tmp_path / "key", None)
    assert HEX[:8] not in str(caught.value)


@pytest.mark.parametrize(
    "text", ["caf\u00e9 x", "caf\u00e9 x\r\n", "\ufeffcafe\u0301 x\n\n", "\n caf\u00e9\xa0x \n"]
)
def test_a_passphrase_survives_editors(tmp_path, text):
    (tmp_path / "words").write_bytes(text.encode())
    assert Secret.of(None, keys.read_passphrase(tmp_path / "words")).material == b"caf\xc3\xa9 x"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("one\ntwo\n", "2 lines"),
        (" \n", "empty"),
        ("one\x1b[D\n", "control"),
        ("o\0n\0e\0", "control"),
    ],
)
def test_an_unclear_passphrase_is_refused(tmp_path, text, complaint):
    (tmp_path / "words").write_text(text)
    with pytest.raises(CounterchainError, match=complaint):
        Secret.of(None, keys.read_passphrase(tmp_path / "words"))


@pytest.mark.parametrize(
    "text",
    [
        WITH_ID,
        WITH_ID.upper().replace("\n", "\r\n"),
        f"{KEY_LINE[:50]}\n{KEY_LINE[50:]}  #Counterchain key ID {ID[:4]} {ID[4:]}",
    ],
    ids=["as written", "from an editor", "from paper"],
)
def test_a_key_id_catches_every_wrong_digit(text):
    assert keys.parse_key(text, "it").hex() == KEY_LINE[-64:]
    start = text.lower().index(KEY_LINE[-64:-56])
    digits = [at for at in range(start, len(text)) if text[at].isalnum()][:64]
    for at, digit in product([*digits, text.lower().index(ID[:4])], "0123456789abcdef"):
        if digit != text[at].lower():
            with pytest.raises(CounterchainError, match="key id"):
                keys.parse_key(text[:at] + digit + text[at + 1 :], "it")


def test_another_key_needs_only_the_old_id_removed():
    with pytest.raises(CounterchainError, match="delete the id's line"):
        keys.parse_key(f"{ID_LINE}\n{HEX}", "it")
    assert keys.parse_key(f"# key id: 12345678, my own note\n{HEX}", "it").hex() == HEX


def test_a_new_key_has_the_id_that_the_format_specifies():
    text = keys.new_key_file()
    digest = hashlib.sha256(b"counterchain key id" + keys.parse_key(text, "it"))
    assert text.startswith(f"# counterchain key id: {digest.hexdigest()[:8]}.")


def test_a_passphrase_given_as_a_key_file_is_not_repeated():
    with pytest.raises(CounterchainError, match="may be a passphrase") as caught:
        keys.read_key("correct horse battery")
    assert "horse" not in str(caught.value)

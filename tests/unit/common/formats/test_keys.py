"""Keys and passphrases as people save them."""

import pytest
from counterchain.common.formats import keys
from counterchain.common.formats.secret import Secret
from counterchain.coordinator import CounterchainError
from support.vectors import FIXTURES

CLEAN = (FIXTURES / "key-v1.key").read_text()
HEX = CLEAN.split("-")[-1].strip()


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

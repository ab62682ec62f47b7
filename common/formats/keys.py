"""Keys and passphrases, as people save and type them."""

import os
import re
import unicodedata

from ..arguments import Path
from ..errors import CounterchainError
from ..platform.text_files import read_text

KEY_BYTES = 32
KEY_VERSION = 1
_KEY_PREFIX = "counterchain-key-"
_KEY_ITSELF = rf"(?i){_KEY_PREFIX}\d+-|^\s*(0x)?[0-9a-f][0-9a-f\s]{{15,}}$"


def new_key_file() -> str:
    return (
        "# A counterchain key. Keep it secret, and keep a copy: nothing opens without it.\n"
        f"{_KEY_PREFIX}{KEY_VERSION}-{os.urandom(KEY_BYTES).hex()}\n"
    )


def read_key(path: Path) -> bytes:
    """A key from `keygen`, or bare hex. Case, spacing and # comments do not matter."""
    if re.search(_KEY_ITSELF, os.fspath(path)) and not os.path.lexists(path):
        raise CounterchainError(
            "no key file has that name, which looks like a key itself",
            "save the key in a file, and give the file's name",
        )
    name = f"the key file {os.fspath(path)}"
    lines = (line.partition("#")[0] for line in read_text(path, "key file").splitlines())
    text = "".join("".join(lines).split()).lower()
    if text.count(_KEY_PREFIX) > 1:
        raise CounterchainError(f"{name} holds several keys", "keep one key in each file")
    if text.startswith(_KEY_PREFIX):
        version, _, text = text.removeprefix(_KEY_PREFIX).partition("-")
        if version != str(KEY_VERSION):
            raise CounterchainError(
                f"{name} is in a newer format, or damaged", "upgrade counterchain"
            )
    if not text:
        raise CounterchainError(f"{name} holds no key", "make one with `counterchain keygen`")
    return from_hex(text, name, "use a file from `counterchain keygen`, or the key in hex digits")


def from_hex(text: str, name: str, hint: str = "use 0-9 and a-f, two for each byte") -> bytes:
    try:
        return bytes.fromhex(text.strip().lower().removeprefix("0x"))
    except ValueError:
        raise CounterchainError(f"{name} is not whole bytes of hex", hint) from None


def read_passphrase(path: Path) -> str:
    lines = [line for line in read_text(path, "passphrase file").split("\n") if line.strip()]
    if len(lines) > 1:
        raise CounterchainError(
            f"the passphrase file {os.fspath(path)} has {len(lines)} lines of text",
            "keep only the passphrase, on one line",
        )
    return "".join(lines)


def passphrase_bytes(passphrase: str) -> bytes:
    """The same bytes however it was typed, much as RFC 8265 prepares a password."""
    spaced = "".join(" " if unicodedata.category(c) == "Zs" else c for c in passphrase)
    if not (text := unicodedata.normalize("NFC", spaced).strip()):
        raise CounterchainError("the passphrase is empty", "use several random words")
    if any(unicodedata.category(c) == "Cc" and c != "\t" for c in text):
        raise CounterchainError(
            "the passphrase holds an invisible control character",
            "type it again without the arrow keys, or save it as plain UTF-8",
        )
    return text.encode(errors="surrogatepass")

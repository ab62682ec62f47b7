"""Keys and passphrases, as people save and type them."""

import os
import re

from .._native import sha256
from ..arguments import Path
from ..errors import CounterchainError
from ..platform.text_files import read_text

KEY_BYTES = 32
ID_BYTES = 4
KEY_VERSION = 1
_KEY_PREFIX = "counterchain-key-"
_ID = "counterchainkeyid"
"""How the id's comment begins, without its spaces. No user's own comment would begin so."""
_KEY_ITSELF = (
    rf"(?i){_KEY_PREFIX}\d+-|age-secret-key|private key--|\n.|^\s*(0x)?[0-9a-f][0-9a-f\s]{{15,}}$"
)
_PUBLIC_KEY_ITSELF = r"(?i)^\s*(age1\w{50}|ssh-\w+\s+AAAA)"


def new_key_file() -> str:
    key = os.urandom(KEY_BYTES)
    return (
        f"# counterchain key id: {key_id(key)}. Keep it secret, and keep a copy of both lines.\n"
        f"{_KEY_PREFIX}{KEY_VERSION}-{key.hex()}\n"
    )


def key_id(key: bytes) -> str:
    return sha256(b"counterchain key id" + key)[:ID_BYTES].hex()


def refuse_key_as_name(path: Path, what: str) -> None:
    """Catch a key given in place of a path, which the error for a missing file would print."""
    name = os.fspath(path)
    if os.path.lexists(name):
        return
    if re.match(_PUBLIC_KEY_ITSELF, name):
        raise CounterchainError(
            f"no {what} has that name, which looks like a public key",
            "encrypt to it with -r, and decrypt with -i and the file of its private key",
        )
    if re.search(_KEY_ITSELF, name):
        raise CounterchainError(
            f"no {what} has that name, which looks like a key itself",
            "save the key in a file, and give the file's name",
        )


def read_key(path: Path) -> bytes:
    refuse_key_as_name(path, "key file")
    if " " in os.path.basename(path) and not os.path.lexists(path):
        raise CounterchainError(
            "no key file has that name, which may be a passphrase",
            "check the path; a passphrase is given with -p",
        )
    return parse_key(read_text(path, "key file"), f"the key file {os.fspath(path)}")


def parse_key(text: str, name: str) -> bytes:
    """A key from `keygen`, or bare hex. Case, spacing and other # comments do not matter."""
    lines = ["".join(line.split()).partition("#") for line in text.lower().splitlines()]
    key = _key_in("".join(before for before, _, _ in lines), name)
    ids = [note.removeprefix(_ID).lstrip(":")[:8] for _, _, note in lines if note.startswith(_ID)]
    if ids and key_id(key) not in ids:
        raise CounterchainError(
            f"{name} holds a key that does not match its key id, so one of them is mistyped",
            "compare both with the original; if you put another key there, delete the id's line",
        )
    return key


def _key_in(text: str, name: str) -> bytes:
    if text.startswith(("age-secret-key-", "age-plugin-", "age1")):
        kind, flag = ("recipient", "-R") if text.startswith("age1") else ("identity", "-i")
        raise CounterchainError(
            f"{name} holds an age {kind}, not a counterchain key",
            f"for a file, give it with {flag}; or make a key with `counterchain keygen`",
        )
    if text.startswith(("ssh-", "ecdsa-", "sk-", "-----begin")):
        raise CounterchainError(
            f"{name} holds a key of SSH or another program, not a counterchain key",
            "encrypt a file to an SSH public key with -R, and open it with -i and the private one",
        )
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
    text = read_text(path, "passphrase file")
    return parse_passphrase(text, f"the passphrase file {os.fspath(path)}")


def parse_passphrase(text: str, name: str) -> str:
    lines = [line for line in re.split("[\r\n]", text) if line.strip()]
    if len(lines) > 1:
        raise CounterchainError(
            f"{name} has {len(lines)} lines of text", "keep only the passphrase, on one line"
        )
    return "".join(lines)


def passphrase_bytes(passphrase: str) -> bytes:
    """The same bytes however it was typed, much as RFC 8265 prepares a password."""
    import unicodedata

    spaced = "".join(" " if unicodedata.category(c) == "Zs" else c for c in passphrase)
    if not (text := unicodedata.normalize("NFC", spaced).strip()):
        raise CounterchainError("the passphrase is empty", "use several random words")
    if any(unicodedata.category(c) == "Cc" and c != "\t" for c in text):
        raise CounterchainError(
            "the passphrase holds an invisible control character",
            "type it again without the arrow keys, or save it as plain UTF-8",
        )
    return text.encode(errors="surrogatepass")

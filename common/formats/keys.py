"""Keys and passphrases, as people save and type them."""

import os
import re
import unicodedata

from ..errors import CounterchainError, trying_to

Path = str | os.PathLike[str]

KEY_BYTES = 32
KEY_VERSION = 1
_KEY_PREFIX = "counterchain-key-"
_KEY_ITSELF = rf"(?i){_KEY_PREFIX}\d+-|^\s*(0x)?[0-9a-f][0-9a-f\s]{{15,}}$"
_TEXT_LIMIT = 1 << 20


def checked_path(path: object, name: str) -> str:
    """The API's argument `name` as a path. The error never shows it: it may be the data."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str):
        raise CounterchainError(
            f"`{name}` must be a path, not {type(text).__name__}", "pass a str or a pathlib.Path"
        )
    if "\0" in text:
        raise CounterchainError(f"`{name}` holds a null character", "pass a file's name")
    return text


def checked_bytes(value: bytes, name: str) -> bytes:
    if isinstance(value, bytes):
        return value
    try:
        return bytes(memoryview(value))
    except TypeError:
        raise CounterchainError(
            f"the {name} must be bytes, not {type(value).__name__}", "convert it with bytes.fromhex"
        ) from None


def read_text(path: Path, what: str) -> str:
    """A small UTF-8 file, such as a "key file"."""
    name = f"{what} {os.fspath(path)}"
    try:
        with trying_to(f"read the {name}"), open(path, encoding="utf-8-sig") as file:
            text = file.read(_TEXT_LIMIT + 1)
    except UnicodeDecodeError:
        raise CounterchainError(
            f"the {name} is not UTF-8 text", "check that it is the right file, and save it as UTF-8"
        ) from None
    if len(text) > _TEXT_LIMIT:
        raise CounterchainError(f"the {name} is over 1 MiB", "check that it is the right file")
    return text


def create_private(path: Path, text: str) -> None:
    """Write a new file that only its owner can read, and sync it. Nothing is ever overwritten."""
    with trying_to(f"write {os.fspath(path)}"):
        try:
            fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError:
            raise CounterchainError(
                f"{os.fspath(path)} exists already",
                "choose another name: replacing a key would lose whatever it protects",
            ) from None
        try:
            with open(fd, "w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(fd)
        except BaseException:
            os.unlink(path)
            raise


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


def same_secret(a: bytes, b: bytes) -> bool:
    """Compare in constant time. The import loads a second OpenSSL, which encrypting can skip."""
    from hmac import compare_digest

    return compare_digest(a, b)

"""The age message in a recipients' slot. `pyrage` makes it and opens it."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import pyrage

from ..errors import CounterchainError
from .header import KEYS_BYTES

Recipient: TypeAlias = pyrage.x25519.Recipient | pyrage.ssh.Recipient
Identity: TypeAlias = pyrage.x25519.Identity | pyrage.ssh.Identity

_INTRO = b"age-encryption.org/v1\n"
_MAC_LINE = b"\n--- "
_ENDING_BYTES = 44 + 16 + KEYS_BYTES + 16
"""The rest of that line, a nonce, the keys and their tag."""
_MOST_BYTES, _MOST_STANZAS = 48 << 10, 64
"""The time to read a message grows with the square of its length."""


def encrypt(material: bytes, recipients: Sequence[Recipient]) -> bytes:
    try:
        with _panic_as(pyrage.EncryptError):
            message: bytes = pyrage.encrypt(material, list(recipients))
    except pyrage.EncryptError:
        raise CounterchainError(
            "one of the recipients is no real key", "check that none is a placeholder"
        ) from None
    return message


def decrypt(message: bytes, identities: Sequence[Identity]) -> bytes | None:
    """None unless one of them fits."""
    material = io.BytesIO()
    try:
        with _panic_as(pyrage.DecryptError):
            # `pyrage.decrypt` parses the header anew for every byte, and this for every line.
            pyrage.decrypt_io(io.BytesIO(message), material, list(identities))
    except (pyrage.DecryptError, OSError):
        return None
    return material.getvalue()


@contextmanager
def _panic_as(kind: type[Exception]) -> Iterator[None]:
    """Some keys and stanzas make age panic. That is no `Exception`, and cannot be imported."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ == "PanicException":
            raise kind from None
        raise


def is_valid(message: bytes) -> bool:
    """Whether it holds just a file's keys, and is quick to read."""
    header, _, ending = message.partition(_MAC_LINE)
    is_short = len(message) <= _MOST_BYTES and header.count(b"\n->") <= _MOST_STANZAS
    return is_short and header.startswith(_INTRO) and len(ending) == _ENDING_BYTES


def recipients_of(message: bytes) -> list[str]:
    """The type of each. An SSH key's is followed by the start of its fingerprint."""
    header = message.partition(_MAC_LINE)[0].decode("ascii", "replace")
    stanzas = re.findall(r"(?m)^-> ([!-~]{1,40})(?![!-~])(?: ([!-~]{5}))?", header)
    return [
        f"{kind} SHA256:{tag}…" if kind.startswith("ssh-") else kind
        for kind, tag in stanzas
        if not kind.endswith("-grease")
    ]


def in_words(recipients: Sequence[str]) -> list[str]:
    """An age key leaves no trace of which it is, so those are only counted."""
    return [
        name if name != "X25519" else f"one of {count} age keys" if count > 1 else "an age key"
        for name, count in Counter(recipients).items()
    ] or ["no known recipient"]

"""The age message in a recipients' slot. `pyrage` makes it and opens it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import pyrage

from .keyring import MAX_RECIPIENTS

Recipient: TypeAlias = pyrage.x25519.Recipient | pyrage.ssh.Recipient
Identity: TypeAlias = pyrage.x25519.Identity | pyrage.ssh.Identity

_INTRO = b"age-encryption.org/v1\n"
_MOST_LINES = 24 * MAX_RECIPIENTS
"""An RSA key of 4,096 bits takes 12."""
_MOST_NAMED = 8


def encrypt(plaintext: bytes, recipients: Sequence[Recipient]) -> bytes:
    message: bytes = pyrage.encrypt(plaintext, list(recipients))
    return message


def decrypt(message: bytes, identities: Sequence[Identity]) -> bytes | None:
    """None unless one of them fits."""
    try:
        plaintext: bytes = pyrage.decrypt(message, list(identities))
    except (pyrage.DecryptError, OSError):
        return None
    return plaintext


def is_plausible(message: bytes) -> bool:
    """The time to read an age header grows with the square of its lines."""
    return message.startswith(_INTRO) and message.count(b"\n") <= _MOST_LINES


def recipients_of(message: bytes) -> list[str]:
    """The type of each. An SSH key's is followed by the start of its fingerprint."""
    header = message.partition(b"\n--- ")[0].decode("ascii", "replace")
    stanzas = re.findall(r"(?m)^-> ([!-~]{1,40})(?![!-~])(?: ([!-~]{5}))?", header)
    return [
        f"{kind} SHA256:{tag}…" if kind.startswith("ssh-") else kind
        for kind, tag in stanzas
        if not kind.endswith("-grease")
    ]


def in_words(recipients: Sequence[str]) -> str:
    """Such as "2 age keys or ssh-rsa SHA256:abcde…". An age key leaves no trace of which it is."""
    names = [
        name if name != "X25519" else f"one of {count} age keys" if count > 1 else "an age key"
        for name, count in Counter(recipients).items()
    ]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    return " or ".join(names) or "no known recipient"

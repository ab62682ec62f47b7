"""Public keys, of age or SSH, as people save and paste them. No error repeats one."""

import os
import re

import pyrage

from ..arguments import Path
from ..errors import CounterchainError
from ..platform.text_files import read_text
from .age import Recipient
from .keys import refuse_key_as_name

_OPTIONS = r"""(?!age1)(?:[^\s"]|"(?:\\.|[^"\\])*")+\s+"""
"""The options before a key in authorized_keys. What they quote may look like a key."""
_SSH_KEY = rf"(?:{_OPTIONS})??((?:ssh|ecdsa|sk)-[\w@.-]+)\s+(AAAA[\w+/=]+)(.*)"
_ANOTHER_KEY = r"ssh-\w+\s+AAAA|age1\w{58}"
_KINDS = "use an age1…, ssh-ed25519 or ssh-rsa public key"
_TWO_KEYS = "holds two keys", "put each on a line of its own"
_MISTAKES = (
    (
        r"(?i)age-secret-key-|private key-----|^putty",
        "is a private key, not a public one",
        "give its public key: an SSH key's .pub file, or the age1… line of an identity",
    ),
    (r"(?i)counterchain-key-", "is a counterchain key, not a public key", "give its file with -k"),
    (
        r"^-+ ?BEGIN .*PUBLIC KEY",
        "is a public key in another format",
        "convert it with `ssh-keygen -i -f FILE`, adding `-m PKCS8` for a PEM file",
    ),
    (rf"(?i)^age1.*({_ANOTHER_KEY})", *_TWO_KEYS),
    (r"(?i)^age1\w+1\w{20,}$", "is a plug-in's or a newer kind of age key, or mistyped", _KINDS),
    (r"(?i)^age1", "is an age key that is mistyped or cut short", "copy it again, whole"),
)


def read_recipients(path: Path) -> list[Recipient]:
    refuse_key_as_name(path, "recipients file")
    return parse_recipients(
        read_text(path, "recipients file"), f"the recipients file {os.fspath(path)}"
    )


def parse_recipients(text: str, name: str) -> list[Recipient]:
    """One on each line. Blank lines and # comments do not count."""
    lines = enumerate((line.strip() for line in text.splitlines()), 1)
    keys = {line: number for number, line in lines if line and not line.startswith("#")}
    if not keys:
        raise CounterchainError(f"{name} holds no public key", _KINDS)
    several = len(text.strip().splitlines()) > 1
    return [_parse(line, f"line {n} of {name}" if several else name) for line, n in keys.items()]


def _parse(line: str, name: str) -> Recipient:
    if ssh := re.match(_SSH_KEY, line):
        return _parse_ssh(ssh[1], ssh[2], ssh[3], name)
    try:
        return pyrage.x25519.Recipient.from_str(line.partition("#")[0].strip().lower())
    except (pyrage.RecipientError, UnicodeError):
        pass
    for pattern, problem, hint in _MISTAKES:
        if re.search(pattern, line):
            raise CounterchainError(f"{name} {problem}", hint)
    if os.path.isdir(line):
        raise CounterchainError(
            f"{name} is a folder, not a public key",
            "`-r` means --recipient; a folder needs --recursive",
        )
    hint = "it names a file: give that with -R (in Python, as a pathlib.Path)"
    raise CounterchainError(f"{name} is not a public key", hint if os.path.isfile(line) else _KINDS)


def _parse_ssh(kind: str, key: str, comment: str, name: str) -> Recipient:
    if re.search(_ANOTHER_KEY, comment.partition("#")[0]):
        raise CounterchainError(f"{name} {_TWO_KEYS[0]}", _TWO_KEYS[1])
    if kind not in ("ssh-ed25519", "ssh-rsa"):
        raise CounterchainError(
            f"{name} is an SSH key of type {kind[:40]}, which can only sign", _KINDS
        )
    try:
        return pyrage.ssh.Recipient.from_str(f"{kind} {key}")
    except pyrage.RecipientError:
        sizes = ", or has not 2,048 to 4,096 bits" * (kind == "ssh-rsa")
        raise CounterchainError(
            f"{name} is an SSH key that is mistyped or cut short{sizes}",
            "copy it again, whole and on one line",
        ) from None

"""Other programs' encrypted files, known by their first bytes, so that an error can name them."""

import re

from ..errors import AuthenticationError

_TEXT = rb"(\xef\xbb\xbf)?\s*"
# An OpenPGP message (RFC 9580) begins with a session key: a packet's tag and length, its version,
# and then a known algorithm.
_UNDER_PASSPHRASE = rb"[\x8c\xc3].([\x04\x05]|\x06.)[\x01-\x0d][\x00-\x04]"
_UNDER_PUBLIC_KEY = (
    rb"([\x84\xc1].|[\x85\xc1]..)(\x03.{8}|\x06\x21\x06.{32})[\x01\x02\x10\x12\x19\x1a]"
)
_KINDS = (
    (rb"age-encryption\.org/", "an age file", "age -d"),
    (_TEXT + rb"-----BEGIN AGE ENCRYPTED FILE", "an age file", "age -d"),
    (_UNDER_PASSPHRASE + rb"|" + _UNDER_PUBLIC_KEY, "a gpg (OpenPGP) file", "gpg -d"),
    (_TEXT + rb"-----BEGIN PGP MESSAGE", "a gpg (OpenPGP) file", "gpg -d"),
    (rb"Salted__", "a file from `openssl enc`", "openssl enc -d"),
    (_TEXT + rb"U2FsdGVkX1", "a file from `openssl enc`, in base64", "openssl enc -d -a"),
)


def named(start: bytes, label: str) -> AuthenticationError | None:
    """The error for a file that begins so, if another program made it."""
    for pattern, kind, command in _KINDS:
        if re.match(pattern, start, re.DOTALL):
            return AuthenticationError(
                f"{label} is not a counterchain file: it looks like {kind}",
                f"open it with `{command}`",
            )
    return None

"""All that one job was given to lock files with, or to open them."""

import os
from collections.abc import Iterable
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

from ..errors import CounterchainError
from .keys import key_id
from .secret import SALT_BYTES, Argon2Parameters, Secret

if TYPE_CHECKING:
    from .age import Identity, Recipient

MAX_KEYS = 200
MAX_RECIPIENTS = 500
_REMEMBERED_HASHES = 256


class Keyring:
    def __init__(
        self,
        secrets: Iterable[Secret] = (),
        recipients: "Iterable[Recipient]" = (),
        identities: "Iterable[Identity]" = (),
        many_files: bool = False,
    ) -> None:
        """At most one secret is a passphrase. For `many_files` it is stretched only once."""
        self.secrets = list(dict.fromkeys(secrets))
        self.keys = [it.material for it in self.secrets if not it.is_passphrase]
        self.recipients, self.identities = list(recipients), list(identities)
        self.argon2_salt = os.urandom(SALT_BYTES)
        """For the passphrase's slot in all the files that it locks."""
        self._passphrase = next((it.material for it in self.secrets if it.is_passphrase), None)
        self._many_files, self.stretching = many_files, Lock()
        """Held during a passphrase's hash, since each takes much memory."""
        self._stretched: dict[tuple[Argon2Parameters, bytes], bytes] = {}
        _check_count(len(self.keys), MAX_KEYS, "keys")
        _check_count(len(self.recipients), MAX_RECIPIENTS, "recipients")

    def __repr__(self) -> str:
        return f"<keyring: {self.kinds}>"

    @property
    def kinds(self) -> str:
        """Such as "key or identity"."""
        kinds = [it.kind for it in self.secrets] + ["identity"] * bool(self.identities)
        return " or ".join(dict.fromkeys(kinds))

    @cached_property
    def key_ids(self) -> list[str]:
        return [key_id(key) for key in self.keys]

    @property
    def only_secret(self) -> Secret | None:
        """The secret from which a new file's keys can be derived, if slots would gain nothing."""
        if len(self.secrets) != 1 or self.recipients or (self._passphrase and self._many_files):
            return None
        return self.secrets[0]

    def stretched(self, argon2: Argon2Parameters, salt: bytes) -> bytes | None:
        """The passphrase's hash, if there is a passphrase. Files that share a salt share it."""
        if self._passphrase is None:
            return None
        with self.stretching:
            if (argon2, salt) not in self._stretched:
                if len(self._stretched) >= _REMEMBERED_HASHES:
                    self._stretched.clear()
                self._stretched[argon2, salt] = argon2.hash(self._passphrase, salt)
            return self._stretched[argon2, salt]


def _check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise CounterchainError(
            f"{count:,} {what} are given, and the limit is {limit}", "let a group share one"
        )

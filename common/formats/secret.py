"""The user's key or passphrase, and the keys that are derived from it."""

import os
from typing import NamedTuple, Self

from .._native import hkdf_sha256
from ..arguments import Path, checked_bytes, checked_path, checked_text
from ..errors import AuthenticationError, CounterchainError, no_thread
from . import keys

SALT_BYTES = 32


class Argon2Parameters(NamedTuple):
    """Argon2id's costs. The defaults are the second recommendation of RFC 9106."""

    memory_kib: int = 64 << 10
    passes: int = 3
    lanes: int = 4

    def check(self, label: str) -> None:
        """Refuse costs that a stranger's file could use to exhaust this machine."""
        hint = "counterchain never writes that; do not trust this file"
        if self.memory_kib > 1 << 20:
            raise CounterchainError(
                f"{label} asks for {self.memory_kib >> 10:,} MiB of memory to check a passphrase, "
                "and the limit is 1,024 MiB",
                hint,
            )
        if not (1 <= self.passes <= 16 and 1 <= self.lanes <= min(16, self.memory_kib // 8)):
            raise CounterchainError(
                f"{label} asks for {self.passes:,} passes and {self.lanes:,} lanes over "
                f"{self.memory_kib:,} KiB to check a passphrase; each may be 1 to 16",
                hint,
            )

    def hash(self, passphrase: bytes, salt: bytes) -> bytes:
        from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

        memory, passes, lanes = self
        try:
            return Argon2id(
                salt=salt, length=32, iterations=passes, lanes=lanes, memory_cost=memory
            ).derive(passphrase)
        except MemoryError:  # OpenSSL also reports a refused thread this way.
            raise self._shortage() from None

    def _shortage(self) -> CounterchainError:
        try:
            bytes(self.memory_kib << 10)
        except MemoryError:
            return CounterchainError(
                f"out of memory: hashing the passphrase takes {self.memory_kib >> 10:,} MiB",
                "free some memory, or raise the limit on it",
            )
        return no_thread("hashing the passphrase", "keep to one core with `taskset -c 0`")


class Secret(NamedTuple):
    material: bytes
    is_passphrase: bool

    def __repr__(self) -> str:
        return f"<{self.kind}>"

    @classmethod
    def of(cls, key: Path | bytes | None, passphrase: str | None) -> Self:
        """From the API's arguments: a key file's path, a key's bytes, or a passphrase."""
        if key is None and passphrase is not None:
            text = checked_text(passphrase, "the passphrase", "pass a str")
            return cls(keys.passphrase_bytes(text), True)
        if key is None or passphrase is not None:
            raise CounterchainError("exactly one secret is needed", "pass `key` or `passphrase`")
        if isinstance(key, str | os.PathLike):
            secret = cls(keys.read_key(checked_path(key, "key")), False)
        else:
            secret = cls(checked_bytes(key, "key"), False)
        if b"counterchain-key-" in secret.material:
            raise CounterchainError("`key` holds the text of a key file", "pass the file's path")
        if len(secret.material) != keys.KEY_BYTES:
            raise CounterchainError(
                f"the key has {len(secret.material)} bytes, not {keys.KEY_BYTES}",
                "check that it was copied whole, or make one with `counterchain keygen`",
            )
        return secret

    @property
    def kind(self) -> str:
        return "passphrase" if self.is_passphrase else "key"

    def new_argon2(self) -> Argon2Parameters | None:
        return Argon2Parameters() if self.is_passphrase else None

    def derive(
        self, salt: bytes, argon2: Argon2Parameters | None, purpose: bytes, size: int, label: str
    ) -> bytes:
        """`size` bytes of keys for the file `label`, which was made with `salt` and `argon2`."""
        if self.is_passphrase and argon2 is None:
            raise AuthenticationError(f"{label} needs a key, not a passphrase", "give it with -k")
        if argon2 and not self.is_passphrase:
            raise AuthenticationError(f"{label} needs a passphrase, not a key", "give it with -p")
        material = argon2.hash(self.material, salt) if argon2 else self.material
        return hkdf_sha256(material, salt, purpose, size)

    def wrong_for(self, label: str) -> AuthenticationError:
        hint = (
            "check its spelling and letter case"
            if self.is_passphrase
            else "use the key file that it was encrypted with"
        )
        return AuthenticationError(f"wrong {self.kind} for {label}", hint)

"""Version 1's header: the file's keys are derived from its one secret and its salt."""

import os
import struct
from typing import Self

from ..errors import AuthenticationError
from .header import CHECKSUM_BYTES, HMAC_BYTES, KEYS_BYTES, MAGIC, FileKeys, Header
from .keyring import Keyring
from .secret import SALT_BYTES, Argon2Parameters, Secret

_FIELDS = struct.Struct(f">12sHBBIIII{SALT_BYTES}s")
HEADER_BYTES = _FIELDS.size + HMAC_BYTES + CHECKSUM_BYTES


class HeaderV1(Header):
    version, size = 1, HEADER_BYTES

    def __init__(
        self, processes: int, segment_bytes: int, salt: bytes, argon2: Argon2Parameters | None
    ) -> None:
        super().__init__(processes, segment_bytes, salt)
        self.argon2 = argon2

    @classmethod
    def create(cls, secret: Secret, processes: int, segment_bytes: int) -> tuple[Self, FileKeys]:
        header = cls(processes, segment_bytes, os.urandom(SALT_BYTES), secret.new_argon2())
        header.sign(keys := header._keys(secret, "the output"))
        return header, keys

    @classmethod
    def parse(cls, fields: bytes, label: str) -> Self:
        _, _, kind, processes, segment_bytes, *costs, salt = _FIELDS.unpack(fields)
        if argon2 := Argon2Parameters(*costs) if kind else None:
            argon2.check(label)
        return cls(processes, segment_bytes, salt, argon2)

    def fields(self) -> bytes:
        shape = self.argon2 is not None, self.processes, self.segment_bytes
        return _FIELDS.pack(MAGIC, self.version, *shape, *(self.argon2 or (0, 0, 0)), self.salt)

    def unlock(self, keyring: Keyring, label: str) -> FileKeys:
        if not keyring.secrets:
            kind, flag = ("passphrase", "-p") if self.argon2 else ("key", "-k")
            raise AuthenticationError(
                f"{label} needs a {kind}, not an identity", f"give it with {flag}"
            )
        suitable = [it for it in keyring.secrets if it.is_passphrase == bool(self.argon2)]
        for secret in suitable or keyring.secrets:  # The others get an error that says so.
            with keyring.stretching:
                keys = self._keys(secret, label)
            if self.fits(keys):
                return keys
        raise secret.wrong_for(label)

    def _keys(self, secret: Secret, label: str) -> FileKeys:
        purpose = b"counterchain file 1"
        return FileKeys.split(secret.derive(self.salt, self.argon2, purpose, KEYS_BYTES, label))

"""The small file beside an image. It holds all that the image has no room for."""

import os
import struct
import tomllib
from binascii import crc32
from typing import Any, NamedTuple, Self

from .._native import hmac_sha256, same_secret
from ..arguments import Path
from ..errors import AuthenticationError, CounterchainError
from ..modes.sector_cbc import BLOCK, SECTOR_SIZES
from ..platform.text_files import read_text
from .header import HMAC_BYTES
from .secret import SALT_BYTES, Argon2Parameters, Secret

SUFFIX = ".ccdisk"
VERSION = 1

_FIELDS = struct.Struct(f">HQIIII{SALT_BYTES}s")
_SECTOR_KEY_BYTES = 64
_NOTICE = "# The side file of a counterchain disk image. Without it the image cannot be decrypted."


def path_beside(image: Path) -> str:
    """Where an image's side file belongs: by the image itself, not by a link to it."""
    return (os.path.realpath(image) if os.path.islink(image) else os.fspath(image)) + SUFFIX


class SideFile(NamedTuple):
    size: int
    sector_size: int
    argon2: Argon2Parameters | None
    salt: bytes
    key_check: bytes = b""

    @classmethod
    def read(cls, path: str) -> Self:
        """Check all that can be checked without the key."""
        try:
            fields = tomllib.loads(read_text(path, "side file"))
            if fields["version"] > VERSION:
                raise CounterchainError(
                    f"{path} has format version {fields['version']}, "
                    f"newer than this program's {VERSION}",
                    "upgrade counterchain",
                )
            side = cls._from_fields(fields)
        except (KeyError, RecursionError, TypeError, ValueError, struct.error):
            raise AuthenticationError(
                f"{path} is damaged, or is not a side file", "restore it from a backup"
            ) from None
        if side.argon2:
            side.argon2.check(path)
        return side

    def text(self) -> str:
        lines = [
            _NOTICE,
            f"version = {VERSION}",
            f"size = {self.size}",
            f"sector_size = {self.sector_size}",
            f'salt = "{self.salt.hex()}"',
            f'key_check = "{self.key_check.hex()}"',
            f"checksum = 0x{self._checksum():08x}",
        ]
        if self.argon2:
            costs = ", ".join(f"{name} = {cost}" for name, cost in self.argon2._asdict().items())
            lines.append(f"argon2id = {{ {costs} }}")
        return "\n".join(lines) + "\n"

    def derive(self, secret: Secret, label: str) -> tuple[bytes, bytes]:
        """The key of sector CBC, and the key for `signed`. Neither depends on the size."""
        size = _SECTOR_KEY_BYTES + HMAC_BYTES
        material = secret.derive(self.salt, self.argon2, b"counterchain disk 1", size, label)
        return material[:_SECTOR_KEY_BYTES], material[_SECTOR_KEY_BYTES:]

    def signed(self, check_key: bytes) -> Self:
        return self._replace(key_check=hmac_sha256(check_key, self._packed()))

    def unlock(self, secret: Secret, label: str) -> bytes:
        """The key of sector CBC, if this is the secret that the image was made with."""
        key, check_key = self.derive(secret, label)
        if not same_secret(self.signed(check_key).key_check, self.key_check):
            raise secret.wrong_for(label)
        return key

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        argon2 = Argon2Parameters(**fields["argon2id"]) if "argon2id" in fields else None
        salt, key_check = bytes.fromhex(fields["salt"]), bytes.fromhex(fields["key_check"])
        side = cls(fields["size"], fields["sector_size"], argon2, salt, key_check)
        if (
            (fields["version"], fields["checksum"]) != (VERSION, side._checksum())
            or side.sector_size not in SECTOR_SIZES
            or side.size % BLOCK
            or len(salt) != SALT_BYTES
        ):
            raise ValueError
        return side

    def _packed(self) -> bytes:
        costs = self.argon2 or (0, 0, 0)
        return _FIELDS.pack(VERSION, self.size, self.sector_size, *costs, self.salt)

    def _checksum(self) -> int:
        """Needs no key, so it tells damage from a wrong key."""
        return crc32(self._packed() + self.key_check)

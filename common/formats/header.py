"""The header: a file's parameters and salt, bound to the key."""

import os
import struct
from binascii import crc32
from typing import NamedTuple, Self

from .._native import hmac_sha256, same_secret
from ..errors import AuthenticationError, CounterchainError
from ..modes.base import MAX_PROCESSES
from .secret import SALT_BYTES, Argon2Parameters, Secret

MAGIC = b"counterchain"
VERSION = 1
HMAC_BYTES = 32
SEGMENT_SIZES = range(256, (4 << 20) + 1, 16)

_START = struct.Struct(">12sH")
_FIELDS = struct.Struct(f">12sHBBIIII{SALT_BYTES}s")
HEADER_BYTES = _FIELDS.size + HMAC_BYTES + 4


def with_checksum(data: bytes) -> bytes:
    """Append a checksum that needs no key, to tell damage from a wrong key or a wrong place."""
    return data + crc32(data).to_bytes(4)


class FileKeys(NamedTuple):
    """One file's keys. Workers get the first two, and the third if they take whole segments."""

    cipher: bytes
    tags: bytes
    segments: bytes
    header: bytes

    def __repr__(self) -> str:
        return "<file keys>"


class Header(NamedTuple):
    processes: int
    segment_bytes: int
    argon2: Argon2Parameters | None
    salt: bytes
    mac: bytes = b""

    @classmethod
    def create(cls, secret: Secret, processes: int, segment_bytes: int) -> tuple[Self, FileKeys]:
        header = cls(processes, segment_bytes, secret.new_argon2(), os.urandom(SALT_BYTES))
        keys = header._keys(secret, "the output")
        return header._replace(mac=hmac_sha256(keys.header, header._fields_bytes())), keys

    @classmethod
    def parse(cls, data: bytes, label: str) -> Self:
        """Check all that can be checked without the key."""
        _check_start(data, label)
        if len(data) < HEADER_BYTES:
            raise AuthenticationError(f"{label} is truncated: it ends inside its header", COPY_HINT)
        if with_checksum(data[:-4]) != data:
            raise AuthenticationError(f"the header of {label} is damaged", COPY_HINT)
        _, _, kind, processes, segment_bytes, *costs, salt = _FIELDS.unpack_from(data)
        argon2 = Argon2Parameters(*costs) if kind else None
        header = cls(processes, segment_bytes, argon2, salt, data[_FIELDS.size : -4])
        if argon2:
            argon2.check(label)
        if segment_bytes not in SEGMENT_SIZES:
            raise CounterchainError(
                f"the header of {label} asks for segments of {segment_bytes:,} bytes of memory",
                "the format allows whole blocks from 256 bytes to 4 MiB; do not trust this file",
            )
        if not 1 <= processes <= MAX_PROCESSES or bytes(header) != data:
            raise AuthenticationError(f"the header of {label} holds impossible values", COPY_HINT)
        return header

    def __bytes__(self) -> bytes:
        return with_checksum(self._fields_bytes() + self.mac)

    def unlock(self, secret: Secret, label: str) -> FileKeys:
        keys = self._keys(secret, label)
        if not same_secret(hmac_sha256(keys.header, self._fields_bytes()), self.mac):
            raise secret.wrong_for(label)
        return keys

    def _fields_bytes(self) -> bytes:
        shape = (self.argon2 is not None, self.processes, self.segment_bytes)
        return _FIELDS.pack(MAGIC, VERSION, *shape, *(self.argon2 or (0, 0, 0)), self.salt)

    def _keys(self, secret: Secret, label: str) -> FileKeys:
        material = secret.derive(self.salt, self.argon2, b"counterchain file 1", 128, label)
        return FileKeys(*struct.unpack("32s32s32s32s", material))


COPY_HINT = "copy it again from its source, or restore it from a backup"


def _check_start(data: bytes, label: str) -> None:
    if not data:
        raise AuthenticationError(f"{label} is empty", "even an empty input encrypts to a header")
    if not MAGIC.startswith(data[: len(MAGIC)]):
        from . import foreign

        raise foreign.named(data, label) or AuthenticationError(
            f"{label} is not a counterchain file, or its header is damaged",
            "check the name; the output of `raw encrypt` needs `raw decrypt`",
        )
    if len(data) >= _START.size and (version := _START.unpack_from(data)[1]) > VERSION:
        raise CounterchainError(
            f"{label} has format version {version}, newer than this program's {VERSION}",
            "upgrade counterchain; if it is the latest, the header is damaged",
        )

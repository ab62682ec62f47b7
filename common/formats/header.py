"""What a file's header holds in every version: its parameters, bound to its keys."""

import struct
from abc import ABC, abstractmethod
from binascii import crc32
from typing import NamedTuple, Self

from .._native import hmac_sha256, same_secret
from ..errors import AuthenticationError, CounterchainError
from ..modes.base import MAX_PROCESSES
from .keyring import Keyring

MAGIC = b"counterchain"
HMAC_BYTES = 32
CHECKSUM_BYTES = 4
KEYS_BYTES = 128
SEGMENT_BYTES = 4 << 20
"""The segment size of every new file. Readers accept any of `SEGMENT_SIZES`."""
SEGMENT_SIZES = range(256, SEGMENT_BYTES + 1, 16)
COPY_HINT = "copy it again from its source, or restore it from a backup"


def with_checksum(data: bytes) -> bytes:
    """Append a checksum that needs no key, to tell damage from a wrong key or a wrong place."""
    return data + crc32(data).to_bytes(CHECKSUM_BYTES)


def impossible_header(label: str) -> AuthenticationError:
    return AuthenticationError(f"the header of {label} holds impossible values", COPY_HINT)


class FileKeys(NamedTuple):
    """One file's keys. Workers get the first two, and the third if they take whole segments."""

    cipher: bytes
    tags: bytes
    segments: bytes
    header: bytes

    def __repr__(self) -> str:
        return "<file keys>"

    @property
    def for_segments(self) -> bytes:
        """As the kernels of whole segments take them."""
        return self.cipher + self.tags + self.segments

    @classmethod
    def split(cls, material: bytes) -> Self:
        return cls(*struct.unpack("32s32s32s32s", material))


class Header(ABC):
    version: int

    def __init__(self, processes: int, segment_bytes: int, salt: bytes) -> None:
        self.processes, self.segment_bytes, self.salt = processes, segment_bytes, salt
        self.mac = bytes(HMAC_BYTES)

    def __bytes__(self) -> bytes:
        return with_checksum(self.fields() + self.mac)

    @property
    @abstractmethod
    def size(self) -> int:
        """Its length, and so where the first segment begins."""

    @abstractmethod
    def fields(self) -> bytes:
        """All that comes before the HMAC."""

    @abstractmethod
    def unlock(self, keyring: Keyring, label: str) -> FileKeys:
        """The keys of the file `label`, once they have been found to fit this header."""

    def mac_key(self, keys: FileKeys) -> bytes:
        return keys.header

    def sign(self, keys: FileKeys) -> None:
        self.mac = hmac_sha256(self.mac_key(keys), self.fields())

    def fits(self, keys: FileKeys) -> bool:
        return same_secret(hmac_sha256(self.mac_key(keys), self.fields()), self.mac)

    def check_shape(self, label: str) -> None:
        if self.segment_bytes not in SEGMENT_SIZES:
            raise CounterchainError(
                f"the header of {label} asks for segments of {self.segment_bytes:,} bytes "
                "of memory",
                "the format allows whole blocks from 256 bytes to 4 MiB; do not trust this file",
            )
        if not 1 <= self.processes <= MAX_PROCESSES:
            raise impossible_header(label)

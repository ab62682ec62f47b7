"""Version 2's header: the file's keys are wrapped in slots, any one of which opens it."""

import os
import struct
from collections.abc import Sequence
from typing import Self

from .._native import hkdf_sha256
from ..errors import AuthenticationError
from . import slots
from .header import (
    CHECKSUM_BYTES,
    COPY_HINT,
    HMAC_BYTES,
    KEYS_BYTES,
    MAGIC,
    FileKeys,
    Header,
    impossible_header,
)
from .keyring import Keyring
from .secret import SALT_BYTES

_START = struct.Struct(f">12sHBBII{SALT_BYTES}s")
_SLOT_START = struct.Struct(">BI")


class HeaderV2(Header):
    version = 2

    def __init__(
        self, processes: int, segment_bytes: int, salt: bytes, filled: Sequence[slots.Slot]
    ) -> None:
        super().__init__(processes, segment_bytes, salt)
        self.slots = filled
        self._packed = b"".join(_SLOT_START.pack(it.kind, len(it.body)) + it.body for it in filled)

    @classmethod
    def create(
        cls, keyring: Keyring, processes: int, segment_bytes: int, keys: FileKeys | None = None
    ) -> tuple[Self, FileKeys]:
        """For a new file, or for a body that was written under `keys`."""
        salt, keys = os.urandom(SALT_BYTES), keys or FileKeys.split(os.urandom(KEYS_BYTES))
        header = cls(processes, segment_bytes, salt, slots.fill(keyring, salt, b"".join(keys)))
        header.sign(keys)
        return header, keys

    @classmethod
    def parse(cls, fields: bytes, label: str) -> Self:
        _, _, count, processes, segment_bytes, _, salt = _START.unpack_from(fields)
        found: list[tuple[int, bytes]] = []
        at = _START.size
        while len(found) < count and at + _SLOT_START.size <= len(fields):
            kind, size = _SLOT_START.unpack_from(fields, at)
            at += _SLOT_START.size + size
            found.append((kind, fields[at - size : at]))
        if at != len(fields) or not (parsed := slots.parse(found, label)):
            raise impossible_header(label)
        return cls(processes, segment_bytes, salt, parsed)

    @property
    def size(self) -> int:
        return _START.size + len(self._packed) + HMAC_BYTES + CHECKSUM_BYTES

    def fields(self) -> bytes:
        shape = len(self.slots), self.processes, self.segment_bytes, self.size
        return _START.pack(MAGIC, self.version, *shape, self.salt) + self._packed

    def mac_key(self, keys: FileKeys) -> bytes:
        return hkdf_sha256(b"".join(keys), self.salt, b"counterchain header 2", HMAC_BYTES)

    def unlock(self, keyring: Keyring, label: str) -> FileKeys:
        """A wrong HMAC counts as a wrong secret, or one forged slot could test several guesses."""
        for index, slot in sorted(enumerate(self.slots), key=lambda it: it[1].is_slow):
            material = slot.unwrap(keyring, self.salt, index)
            if material and self.fits(keys := FileKeys.split(material)):
                return keys
        if any(slot.names_one_of(keyring) for slot in self.slots):
            raise AuthenticationError(f"the header of {label} was altered", COPY_HINT)
        raise AuthenticationError(
            f"wrong {keyring.kinds} for {label}",
            "it opens with " + slots.one_of([slot.opener for slot in self.slots], "; or "),
        )

"""The slots of a version 2 header. Each wraps the file's keys, for a secret or for recipients."""

import struct
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any

from .._native import hkdf_sha256
from . import keys
from .header import KEYS_BYTES
from .keyring import MAX_RECIPIENTS, Keyring
from .secret import SALT_BYTES, Argon2Parameters

_WRAPPED_BYTES = KEYS_BYTES + 16
_MOST_NAMED = 8
_NONCE = bytes(12)
"""A slot's key is new with each salt, and wraps one message."""


class Slot(ABC):
    kind: int
    most: int
    """How many a header may have. Each one takes time to try."""
    is_slow = False

    def __init__(self, body: bytes) -> None:
        self.body = body

    @abstractmethod
    def is_valid(self, label: str) -> bool:
        """Whether its body is well formed. The other methods may assume so."""

    def names_one_of(self, keyring: Keyring) -> bool:
        """Whether it claims to be for a secret in `keyring`."""
        return False

    @abstractmethod
    def unwrap(self, keyring: Keyring, salt: bytes, index: int) -> bytes | None:
        """What it holds, if anything in `keyring` fits it."""

    @property
    @abstractmethod
    def opener(self) -> str:
        """What fits it, as part of a sentence."""

    @property
    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """The same as data, for `inspect --json`."""


class KeySlot(Slot):
    kind, most = 1, 255

    @property
    def key_id(self) -> str:
        return self.body[: keys.ID_BYTES].hex()

    def is_valid(self, label: str) -> bool:
        return len(self.body) == keys.ID_BYTES + _WRAPPED_BYTES

    def names_one_of(self, keyring: Keyring) -> bool:
        return self.key_id in keyring.key_ids

    def unwrap(self, keyring: Keyring, salt: bytes, index: int) -> bytes | None:
        named = compress(keyring.keys, (it == self.key_id for it in keyring.key_ids))
        return next(filter(None, (_unwrap(it, salt, index, self.body) for it in named)), None)

    @property
    def opener(self) -> str:
        return f"the key with id {self.key_id} (-k)"

    @property
    def facts(self) -> dict[str, Any]:
        return {"kind": "key", "key_id": self.key_id}


class PassphraseSlot(Slot):
    kind, most, is_slow = 2, 1, True
    START = struct.Struct(f">III{SALT_BYTES}s")

    @property
    def argon2(self) -> Argon2Parameters:
        return Argon2Parameters(*self.START.unpack_from(self.body)[:-1])

    def is_valid(self, label: str) -> bool:
        if valid := len(self.body) == self.START.size + _WRAPPED_BYTES:
            self.argon2.check(label)
        return valid

    def unwrap(self, keyring: Keyring, salt: bytes, index: int) -> bytes | None:
        stretched = keyring.stretched(self.argon2, self.START.unpack_from(self.body)[-1])
        return stretched and _unwrap(stretched, salt, index, self.body)

    @property
    def opener(self) -> str:
        return "its passphrase (-p)"

    @property
    def facts(self) -> dict[str, Any]:
        return {"kind": "passphrase", "argon2id": self.argon2._asdict()}


class RecipientsSlot(Slot):
    """It holds a whole age message."""

    SHARED_BY = 50
    kind, most = 3, MAX_RECIPIENTS // SHARED_BY

    def is_valid(self, label: str) -> bool:
        from . import age

        return age.is_valid(self.body)

    def unwrap(self, keyring: Keyring, salt: bytes, index: int) -> bytes | None:
        from . import age

        return age.decrypt(self.body, keyring.identities) if keyring.identities else None

    @property
    def recipients(self) -> list[str]:
        from . import age

        return age.recipients_of(self.body)

    @property
    def opener(self) -> str:
        from . import age

        return "the identity (-i) of " + one_of(age.in_words(self.recipients), " or ")

    @property
    def facts(self) -> dict[str, Any]:
        return {"kind": "recipients", "recipients": self.recipients}


_KINDS: dict[int, type[Slot]] = {it.kind: it for it in (KeySlot, PassphraseSlot, RecipientsSlot)}


def parse(found: Sequence[tuple[int, bytes]], label: str) -> list[Slot] | None:
    """From kinds and bodies. None unless all of them may be used."""
    counts = Counter(kind for kind, _ in found)
    if any(kind not in _KINDS or count > _KINDS[kind].most for kind, count in counts.items()):
        return None
    slots = [_KINDS[kind](body) for kind, body in found]
    return slots if all(slot.is_valid(label) for slot in slots) else None


def fill(keyring: Keyring, salt: bytes, material: bytes) -> list[Slot]:
    """A slot for each secret, and one for each group of recipients."""
    slots: list[Slot] = []
    for key in keyring.keys:
        wrapped = _wrap(key, salt, len(slots), material)
        slots.append(KeySlot(bytes.fromhex(keys.key_id(key)) + wrapped))
    argon2, argon2_salt = Argon2Parameters(), keyring.argon2_salt
    if stretched := keyring.stretched(argon2, argon2_salt):
        wrapped = _wrap(stretched, salt, len(slots), material)
        slots.append(PassphraseSlot(PassphraseSlot.START.pack(*argon2, argon2_salt) + wrapped))
    for at in range(0, len(keyring.recipients), RecipientsSlot.SHARED_BY):
        from . import age

        group = keyring.recipients[at : at + RecipientsSlot.SHARED_BY]
        slots.append(RecipientsSlot(age.encrypt(material, group)))
    return slots


def one_of(choices: Sequence[str], joint: str) -> str:
    """For a sentence, which names only the first few."""
    rest = len(choices) - _MOST_NAMED
    return joint.join([*choices[:_MOST_NAMED], *[f"{rest} more (see `inspect`)"] * (rest > 0)])


def _slot_key(secret: bytes, salt: bytes, index: int) -> bytes:
    return hkdf_sha256(secret, salt, b"counterchain slot 2" + bytes([index]), keys.KEY_BYTES)


def _wrap(secret: bytes, salt: bytes, index: int, material: bytes) -> bytes:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    return AESGCM(_slot_key(secret, salt, index)).encrypt(_NONCE, material, None)


def _unwrap(secret: bytes, salt: bytes, index: int, body: bytes) -> bytes | None:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    try:
        return AESGCM(_slot_key(secret, salt, index)).decrypt(_NONCE, body[-_WRAPPED_BYTES:], None)
    except InvalidTag:
        return None

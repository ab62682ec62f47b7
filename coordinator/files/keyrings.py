"""The keyring that a call's arguments name."""

import os
import re
from collections.abc import Iterable
from typing import Any

from ...common.arguments import Path, checked_path
from ...common.errors import CounterchainError
from ...common.formats.keyring import Keyring
from ...common.formats.secret import Secret
from ...common.platform.text_files import as_text
from ...common.storage.base import Storage
from ...common.storage.locations import file_at
from ...common.storage.one_reader import refuse_shared_stream

Keys = Path | bytes | list[Path | bytes] | tuple[Path | bytes, ...] | Keyring
"""Key files' paths, or keys of 32 bytes. The commands pass a keyring that they have filled."""
AgeKeys = Iterable[object]
"""Recipients or identities: their text, their files' paths, or `pyrage`'s objects."""


def keyring_for(
    key: Keys | None,
    passphrase: str | None,
    output: Storage | None = None,
    *,
    recipients: AgeKeys | None = None,
    identities: AgeKeys | None = None,
    **inputs: Storage,
) -> Keyring:
    """Read the secrets, unless that would use up one of the `inputs`, or the job replace them."""
    if isinstance(key, Keyring):
        return key
    keys, public, private = _listed(key, list | tuple), _listed(recipients), _listed(identities)
    if passphrase is not None and (keys or public):
        raise CounterchainError(
            "a passphrase cannot be given with keys or recipients", "pass only one of them"
        )
    if passphrase is None and not (keys or public or private):
        raise CounterchainError(
            "a secret is needed", "pass `key` or `passphrase`; or `recipients`, or `identities`"
        )
    recipient_files = [it for it in public if isinstance(it, os.PathLike)]
    for role, given in ("key", keys), ("recipients", recipient_files), ("identity", private):
        for path in given:
            if isinstance(path, str | os.PathLike):
                _guard_file(path, role, output, inputs)
    refuse_shared_stream(inputs)
    secrets = [Secret.of(it, None) for it in keys]
    if passphrase is not None:
        secrets.append(Secret.of(None, passphrase))
    return Keyring(
        secrets,
        [it for each in public for it in _recipients(each)],
        [it for each in private for it in _identities(each, passphrase)],
    )


def secret_for(
    key: Path | bytes | None, passphrase: str | None, output: Storage, **inputs: Storage
) -> Secret:
    """The same for a disk image, which has just one secret."""
    if isinstance(key, str | os.PathLike):
        _guard_file(key, "key", output, inputs)
    return Secret.of(key, passphrase)


def _guard_file(path: Path, role: str, output: Storage | None, inputs: dict[str, Storage]) -> None:
    """Refuse a job that would replace a secret's file, or read its stream as data too."""
    file = file_at(path, role)
    if output:
        output.refuse_to_replace(file, role)
    refuse_shared_stream({role: file, **inputs})


def _listed(given: Any, several: Any = Iterable) -> list[Any]:
    if given is None:
        return []
    return (
        list(given)
        if isinstance(given, several) and not isinstance(given, str | bytes)
        else [given]
    )


def _recipients(given: object) -> list[Any]:
    from ...common.formats import age, recipients

    if isinstance(given, bytes):
        given = as_text(given, "a recipient")
    if isinstance(given, str):
        return recipients.parse_recipients(given, "a recipient")
    if isinstance(given, age.Identity):
        raise CounterchainError(
            "a recipient is a private key, not a public one", "pass its public key"
        )
    if isinstance(given, age.Recipient):
        return [given]
    return recipients.read_recipients(checked_path(given, "recipients"))


def _identities(given: object, passphrase: str | None) -> list[Any]:
    from ...common.formats import age, identities

    def ask(name: str) -> str:
        if passphrase is None:
            raise CounterchainError(f"{name} is protected", "pass its `passphrase` too")
        return passphrase

    if isinstance(given, str) and re.search(identities.IDENTITY_ITSELF, given):
        given = given.encode(errors="replace")
    if isinstance(given, bytes):
        return identities.parse_identities(given, "an identity", ask)
    if isinstance(given, age.Recipient):
        raise CounterchainError(
            "an identity is a public key, which cannot decrypt", "pass its private key"
        )
    if isinstance(given, age.Identity):
        return [given]
    return identities.read_identities(checked_path(given, "identities"), ask)

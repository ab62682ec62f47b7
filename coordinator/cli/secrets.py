"""Reading the keys, recipients, identities and passphrases that a command is given."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.formats.secret import Secret
from ...common.storage.base import Storage
from ...common.storage.files import File
from ...common.storage.one_reader import refuse_shared_stream

if TYPE_CHECKING:
    from ...common.formats.age import Identity, Recipient

_PIPED_LIMIT = 1 << 20
_INPUTS = {
    "source": "input",
    "against": "plaintext",
    "side_file": "side file",
    "cluster": "cluster file",
}
"""The arguments that a command reads from, and what a sentence calls them."""


def check_files(arguments: Mapping[str, Any], **roles: Sequence[str | None]) -> None:
    """Refuse two inputs on one stream, and an output over a file of `roles`, such as a key."""
    inputs: dict[str, Storage] = {
        f"{role} no. {number}" if number > 1 else role: File(0 if path == "-" else path)
        for role, paths in roles.items()
        for number, path in enumerate(dict.fromkeys(paths), 1)
        if path is not None
    }
    if output := arguments.get("output"):
        for role, file in inputs.items():
            output.refuse_to_replace(file, role)
    for name, role in _INPUTS.items():
        if given := arguments.get(name):
            inputs[role] = given if isinstance(given, Storage) else File(given)
    refuse_shared_stream(inputs)


def read_key(path: str) -> bytes:
    if path == "-":
        return keys.parse_key(_piped("key"), "standard input")
    return keys.read_key(path)


def read_passphrase(path: str) -> str:
    if path == "-":
        return keys.parse_passphrase(_piped("passphrase"), "standard input")
    return keys.read_passphrase(path)


def secrets_in(key_files: Sequence[str], passphrase: str | None) -> list[Secret]:
    secrets = [Secret.of(read_key(path), None) for path in dict.fromkeys(key_files)]
    return secrets if passphrase is None else [*secrets, Secret.of(None, passphrase)]


def recipients_in(texts: Sequence[str], files: Sequence[str]) -> "list[Recipient]":
    if not (texts or files):
        return []
    from ...common.formats.recipients import parse_recipients, read_recipients

    found = []
    for number, text in enumerate(texts, 1):
        found += parse_recipients(text, f"recipient {number}" if texts[1:] else "the recipient")
    for path in dict.fromkeys(files):
        if path == "-":
            found += parse_recipients(_piped("public key"), "standard input")
        else:
            found += read_recipients(path)
    return found


def identities_in(files: Sequence[str], ask: Callable[[str], str]) -> "list[Identity]":
    if not files:
        return []
    from ...common.formats.identities import parse_identities, read_identities

    found = []
    for path in dict.fromkeys(files):
        if path == "-":
            found += parse_identities(_piped("private key").encode(), "standard input", ask)
        else:
            found += read_identities(path, ask)
    return found


def _piped(role: str) -> str:
    """/dev/stdin would not do: it cannot be opened if it is a socket, or another user's pipe."""
    hint = f"pipe the {role} in, as UTF-8 text"
    if sys.stdin is None:
        raise CounterchainError("standard input is closed", hint)
    with File(0).open_input() as stream:
        data = bytes(stream.read(_PIPED_LIMIT))
    with suppress(UnicodeDecodeError):
        if len(data) < _PIPED_LIMIT:
            return data.decode("utf-8-sig")
    raise CounterchainError(f"standard input does not hold a {role}", hint)


def ask(arguments: Mapping[str, Any], confirm: bool, question: str) -> str:
    """For a passphrase, at the terminal."""
    from .prompt import ask_passphrase

    return ask_passphrase(_purpose_of(arguments), confirm, question)


def _purpose_of(arguments: Mapping[str, Any]) -> str:
    """Such as "decrypt a.cc", to tell the prompts of one pipeline apart."""
    context = click.get_current_context()
    verb = context.command_path.removeprefix(f"{context.find_root().info_name} ")
    if files := arguments.get("files"):
        return f"{verb} {files[0]}{' and more' * (len(files) > 1)}"
    if context.command.name == "encrypt":
        return f"{verb} to {arguments['output'].label}"
    return f"{verb} {(arguments.get('image') or arguments['source']).label}"

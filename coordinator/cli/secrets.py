"""Reading a key or a passphrase for a command, and the options of those that take just one."""

import functools
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypedDict

import click

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.storage.base import Storage
from ...common.storage.files import File
from ...common.storage.one_reader import refuse_shared_stream
from .options import Command, Decorator, stacked

_PIPED_LIMIT = 1 << 20
_INPUTS = {
    "source": "input",
    "against": "plaintext",
    "side_file": "side file",
    "cluster": "cluster file",
}
"""The arguments that a command reads from, and what a sentence calls them."""


class SecretKeywords(TypedDict):
    """A secret, as the API takes it."""

    key: str | bytes | None
    passphrase: str | None


def single_option(*names: str, metavar: str, help: str) -> Decorator:
    """An option that refuses a second value, where click would keep the last."""

    def only(_: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> str | None:
        if len(set(map(os.path.realpath, values))) > 1:
            raise CounterchainError(
                f"{names[0]} is given {len(values)} times, and this takes only one",
                "give it once",
            )
        return values[-1] if values else None

    return click.option(*names, metavar=metavar, help=help, multiple=True, callback=only)


passphrase_options = stacked(
    click.option("-p", "--passphrase", is_flag=True, help="Ask for a passphrase."),
    single_option("--passphrase-file", metavar="FILE", help="Read a passphrase from FILE, or -."),
)


def secret_options(*, confirm: bool, dry_run: Callable[..., object]) -> Decorator:
    """Pass `secret: SecretKeywords`. With `confirm`, a typed passphrase is asked for twice.

    Before it is asked for, `dry_run` gets the command's other arguments, to refuse bad files.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_secret(
            key: str | None, passphrase: bool, passphrase_file: str | None, **arguments: Any
        ) -> Any:
            if (key is not None) + passphrase + (passphrase_file is not None) != 1:
                raise CounterchainError(
                    "exactly one of -k KEY, -p and --passphrase-file FILE is needed",
                    "to make a key, run `counterchain keygen -o my.key`",
                )
            secret = SecretKeywords(key=key, passphrase=None)
            if key is not None:
                check_files(arguments, key=key)
                if key == "-":
                    secret["key"] = read_key(key)
            elif passphrase_file is not None:
                check_files(arguments, passphrase=passphrase_file)
                secret["passphrase"] = read_passphrase(passphrase_file)
            else:
                from .prompt import ask_passphrase

                check_files(arguments)
                dry_run(**arguments)
                secret["passphrase"] = ask_passphrase(purpose_of(arguments), confirm)
            return command(secret=secret, **arguments)

        return stacked(
            single_option(
                "-k", "--key", metavar="KEY", help="Use a key file from `keygen`, or - for a pipe."
            ),
            passphrase_options,
        )(with_secret)

    return decorate


def check_files(arguments: Mapping[str, Any], **secret: str) -> None:
    """Refuse two inputs on one stream, and an output over the `key` or `passphrase` file."""
    inputs: dict[str, Storage] = {
        role: File(0 if path == "-" else path) for role, path in secret.items()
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
        return keys.parse_key(piped("key"), "standard input")
    return keys.read_key(path)


def read_passphrase(path: str) -> str:
    if path == "-":
        return keys.parse_passphrase(piped("passphrase"), "standard input")
    return keys.read_passphrase(path)


def piped(role: str) -> str:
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


def purpose_of(arguments: Mapping[str, Any]) -> str:
    """Such as "decrypt a.cc", to tell the prompts of one pipeline apart."""
    context = click.get_current_context()
    verb = context.command_path.removeprefix(f"{context.find_root().info_name} ")
    if files := arguments.get("files"):
        return f"{verb} {files[0]}{' and more' * (len(files) > 1)}"
    if context.command.name == "encrypt":
        return f"{verb} to {arguments['output'].label}"
    return f"{verb} {(arguments.get('image') or arguments['source']).label}"

"""The options that give a command its key or passphrase."""

import functools
from collections.abc import Callable
from typing import Any, TypedDict

import click

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.storage.files import File
from .options import Command, Decorator, stacked


class SecretKeywords(TypedDict):
    """A secret, as the API takes it."""

    key: str | None
    passphrase: str | None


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
            text = None
            if passphrase_file is not None:
                text = keys.read_passphrase(passphrase_file)
                if output := arguments.get("output"):
                    output.refuse_to_replace(File(passphrase_file), "passphrase")
            elif passphrase:
                dry_run(**arguments)
                text = _ask(confirm)
            return command(secret=SecretKeywords(key=key, passphrase=text), **arguments)

        return stacked(
            click.option("-k", "--key", metavar="KEY", help="Use a key file from `keygen`."),
            click.option("-p", "--passphrase", is_flag=True, help="Ask for a passphrase."),
            click.option("--passphrase-file", metavar="FILE", help="Read a passphrase from FILE."),
        )(with_secret)

    return decorate


def _ask(confirm: bool) -> str:
    from getpass import getpass

    try:
        # Without this check getpass would read the passphrase from the data on standard input.
        with open("/dev/tty"):
            passphrase = getpass("Passphrase: ")
            keys.passphrase_bytes(passphrase)
            if confirm and getpass("The same again: ") != passphrase:
                raise CounterchainError("the two passphrases differ", "try again")
    except (OSError, EOFError, UnicodeError):
        raise CounterchainError(
            "cannot read a passphrase from the terminal", "use --passphrase-file FILE"
        ) from None
    return passphrase

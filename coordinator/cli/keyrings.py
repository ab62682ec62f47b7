"""The options that give a command its keys, recipients, identities or passphrase."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import click

from ...common.errors import CounterchainError
from ...common.formats.keyring import Keyring
from .options import Command, Decorator, file_option, single_file_option, stacked
from .secrets import ask, check_files, identities_in, read_passphrase, recipients_in, secrets_in

_KEY_HELP = "Use a key file from `keygen`, or - for a pipe."
_SEVERAL = " Repeat it for several."
_keys_option = file_option("-k", "--key", metavar="KEY", multiple=True, help=_KEY_HELP + _SEVERAL)


class Kinds(NamedTuple):
    """What a command takes in place of a passphrase."""

    options: Decorator
    usage: str
    if_mixed: str = "give only one of them"


LOCKING = Kinds(
    stacked(
        _keys_option,
        click.option(
            "-r",
            "--recipient",
            metavar="RECIPIENT",
            multiple=True,
            help="Encrypt to this public key, of age or SSH." + _SEVERAL,
        ),
        file_option(
            "-R",
            "--recipients-file",
            multiple=True,
            help="Encrypt to each public key in FILE, such as id_ed25519.pub.",
        ),
    ),
    "-k KEY, -r RECIPIENT, -R FILE",
    "give only one of them; `counterchain rekey` can let both open a file",
)
OPENING = Kinds(
    stacked(
        _keys_option,
        file_option(
            "-i",
            "--identity",
            metavar="IDENTITY",
            multiple=True,
            help="Use a private key file, of age or SSH." + _SEVERAL,
        ),
    ),
    "-k KEY, -i IDENTITY",
)
ONE_KEY = Kinds(single_file_option("-k", "--key", metavar="KEY", help=_KEY_HELP), "-k KEY")


def keyring_options(
    kinds: Kinds, dry_run: Callable[..., object], *, confirm: bool = False
) -> Decorator:
    """Pass `keyring: Keyring`. With `confirm`, a typed passphrase is asked for twice.

    Before anything is asked at the terminal, `dry_run` gets the command's other arguments, to
    refuse bad files.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_keyring(
            key: Sequence[str] | str | None,
            passphrase: bool,
            passphrase_file: str | None,
            recipient: Sequence[str] = (),
            recipients_file: Sequence[str] = (),
            identity: Sequence[str] = (),
            **arguments: Any,
        ) -> Any:
            def typed(question: str = "Passphrase") -> str:
                dry_run(**arguments)
                return ask(arguments, confirm, question)

            keys = [key] if isinstance(key, str) else key or ()
            passphrases = passphrase + (passphrase_file is not None)
            _check_choice(kinds, passphrases, bool(keys or recipient or recipients_file), identity)
            files = {"key": keys, "recipients": recipients_file, "identity": identity}
            check_files(arguments, **files, passphrase=[passphrase_file])
            text = typed() if passphrase else None
            if passphrase_file is not None:
                text = read_passphrase(passphrase_file)
            keyring = Keyring(
                secrets_in(keys, text),
                recipients_in(recipient, recipients_file),
                identities_in(identity, lambda name: text or typed(f"Passphrase for {name}")),
                many_files=bool(arguments.get("recursive")),
            )
            return command(keyring=keyring, **arguments)

        return stacked(
            kinds.options,
            click.option("-p", "--passphrase", is_flag=True, help="Ask for a passphrase."),
            single_file_option("--passphrase-file", help="Read a passphrase from FILE, or -."),
        )(with_keyring)

    return decorate


def _check_choice(kinds: Kinds, passphrases: int, keys: bool, identities: Sequence[str]) -> None:
    if passphrases + keys > 1:
        raise CounterchainError(
            "a passphrase cannot be given with a key, a recipient or another passphrase",
            kinds.if_mixed,
        )
    if not (passphrases or keys or identities):
        raise CounterchainError(
            f"one of {kinds.usage}, -p and --passphrase-file FILE is needed",
            "to make a key, run `counterchain keygen -o my.key`",
        )

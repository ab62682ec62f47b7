"""The options that give a command on files its keys, recipients, identities or passphrase."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from ...common.errors import CounterchainError
from ...common.formats.keyring import Keyring
from ...common.formats.secret import Secret
from .options import Command, Decorator, stacked
from .secrets import check_files, passphrase_options, piped, purpose_of, read_key, read_passphrase

if TYPE_CHECKING:
    from ...common.formats.age import Identity, Recipient

_key_option = click.option(
    "-k",
    "--key",
    metavar="KEY",
    multiple=True,
    help="Use a key file from `keygen`, or - for a pipe. Repeat it for several.",
)
_LOCKING = stacked(
    _key_option,
    click.option(
        "-r",
        "--recipient",
        metavar="RECIPIENT",
        multiple=True,
        help="Encrypt to this public key, of age or SSH. Repeat it for several.",
    ),
    click.option(
        "-R",
        "--recipients-file",
        metavar="FILE",
        multiple=True,
        help="Encrypt to each public key in FILE, such as id_ed25519.pub.",
    ),
    passphrase_options,
)
_OPENING = stacked(
    _key_option,
    click.option(
        "-i",
        "--identity",
        metavar="IDENTITY",
        multiple=True,
        help="Use a private key file, of age or SSH. Repeat it for several.",
    ),
    passphrase_options,
)


def keyring_options(*, locking: bool, dry_run: Callable[..., object]) -> Decorator:
    """Pass `keyring: Keyring`, for `locking` new files or else for opening them.

    Before anything is asked at the terminal, `dry_run` gets the command's other arguments, to
    refuse bad files.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_keyring(
            key: Sequence[str],
            passphrase: bool,
            passphrase_file: str | None,
            recipient: Sequence[str] = (),
            recipients_file: Sequence[str] = (),
            identity: Sequence[str] = (),
            **arguments: Any,
        ) -> Any:
            def ask(question: str = "Passphrase") -> str:
                from .prompt import ask_passphrase

                dry_run(**arguments)
                return ask_passphrase(purpose_of(arguments), locking, question)

            passphrases = passphrase + (passphrase_file is not None)
            _check_choice(passphrases, bool(key or recipient or recipients_file), identity, locking)
            files = {"key": key, "recipients": recipients_file, "identity": identity}
            check_secret_files(arguments, **files, passphrase=[passphrase_file])
            text = ask() if passphrase else None
            if passphrase_file is not None:
                text = read_passphrase(passphrase_file)
            keyring = Keyring(
                secrets_in(key, text),
                recipients_in(recipient, recipients_file),
                _identities_in(identity, lambda name: text or ask(f"Passphrase for {name}")),
                many_files=bool(arguments.get("recursive")),
            )
            return command(keyring=keyring, **arguments)

        return (_LOCKING if locking else _OPENING)(with_keyring)

    return decorate


def check_secret_files(arguments: Mapping[str, Any], **roles: Sequence[str | None]) -> None:
    """As `check_files`, where a role may have several files."""
    named = {}
    for role, paths in roles.items():
        for number, path in enumerate(dict.fromkeys(paths), 1):
            if path is not None:
                named[f"{role} no. {number}" if number > 1 else role] = path
    check_files(arguments, **named)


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
            found += parse_recipients(piped("public key"), "standard input")
        else:
            found += read_recipients(path)
    return found


def _identities_in(files: Sequence[str], ask: Callable[[str], str]) -> "list[Identity]":
    if not files:
        return []
    from ...common.formats.identities import parse_identities, read_identities

    found = []
    for path in dict.fromkeys(files):
        if path == "-":
            found += parse_identities(piped("private key").encode(), "standard input", ask)
        else:
            found += read_identities(path, ask)
    return found


def _check_choice(passphrases: int, keys: bool, identities: Sequence[str], locking: bool) -> None:
    if passphrases + keys > 1:
        raise CounterchainError(
            "a passphrase cannot be given with a key, a recipient or another passphrase",
            "give only one of them" + "; `counterchain rekey` can let both open a file" * locking,
        )
    if not (passphrases or keys or identities):
        public = "-r RECIPIENT, -R FILE" if locking else "-i IDENTITY"
        raise CounterchainError(
            f"one of -k KEY, {public}, -p and --passphrase-file FILE is needed",
            "to make a key, run `counterchain keygen -o my.key`",
        )

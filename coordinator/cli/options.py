"""Groups of options that several commands share. Each reaches its command as one argument."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypedDict

import click

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.storage.files import File
from ..hooks import CustomCoordinator, ExecutorConfig
from .terminal import Terminal

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_DEVICES = "/dev/stdin", "/dev/stdout"


class SecretKeywords(TypedDict):
    """A secret, as the API takes it."""

    key: str | None
    passphrase: str | None


def stacked(*decorators: Decorator) -> Decorator:
    """Apply decorators so that options list in the order given."""
    return lambda command: functools.reduce(lambda f, d: d(f), reversed(decorators), command)


def _stream_or_path(fd: int) -> Callable[[click.Context, click.Parameter, str], File]:
    def locate(_context: click.Context, _parameter: click.Parameter, value: str) -> File:
        # The next file to be opened would take a closed stream's number, and pass for it.
        if value in ("-", _DEVICES[fd]) and (sys.stdin, sys.stdout)[fd] is None:
            raise CounterchainError(
                f"{File(fd).label} is closed",
                f"name a file{' with -o' if fd else ''}, or use a pipe",
            )
        return File(fd if value == "-" else value)

    return locate


input_argument = click.argument(
    "source", metavar="[IN]", default="-", type=click.Path(), callback=_stream_or_path(0)
)
output_option = click.option(
    "-o",
    "--output",
    metavar="OUT",
    default="-",
    type=click.Path(readable=False),
    callback=_stream_or_path(1),
    help="Write here, not to standard output. Only a whole result replaces a file.",
)
verbose_option = click.option(
    "-v", "--verbose", is_flag=True, help="Show each process's worker, back end and tail."
)
processes_option = click.option(
    "--processes",
    "--chains",
    type=int,
    metavar="N",
    help="Counter Chain's chains in each message or segment: 1 to 16 (default).",
)


def executor_options(command: Command) -> Command:
    """Pass `config: ExecutorConfig`."""

    @functools.wraps(command)
    def with_config(**arguments: Any) -> Any:
        config = ExecutorConfig.checked(*(arguments.pop(name) for name in ExecutorConfig._fields))
        return command(config=config, **arguments)

    return stacked(
        click.option("--threads", type=int, metavar="N", help="Run on N threads."),
        click.option("--workers", type=int, metavar="N", help="Run on N local worker processes."),
        click.option("--cluster", metavar="FILE", help="Run on the hosts of a cluster file."),
        click.option("--dask", metavar="ADDRESS", help="Run on a Dask scheduler's workers."),
        click.option("--shared", metavar="DIR", help="Let hosts read and write in DIR themselves."),
        click.option(
            "--dask-plaintext", is_flag=True, help="Let keys reach a remote Dask without TLS."
        ),
    )(with_config)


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


@contextmanager
def coordinator_for(
    config: ExecutorConfig, verb: str, verbose: bool
) -> Iterator[CustomCoordinator]:
    """A coordinator that reports to the terminal."""
    with Terminal(verb, verbose) as terminal, CustomCoordinator(config, terminal) as coordinator:
        yield coordinator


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

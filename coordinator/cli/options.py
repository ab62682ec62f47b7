"""Groups of options that several commands share. Each reaches its command as one argument."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from ...common.errors import CounterchainError
from ...common.storage.base import Storage
from ...common.storage.files import File
from ...common.storage.locations import storage_at
from ..hooks import CHECKS, CustomCoordinator, ExecutorConfig
from .terminal import Terminal

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_DEVICES = "/dev/stdin", "/dev/stdout"

ANY_PATH = click.Path(readable=False)
"""Opening it gives a better error than click's."""


def stacked(*decorators: Decorator) -> Decorator:
    """Apply decorators so that options list in the order given."""
    return lambda command: functools.reduce(lambda f, d: d(f), reversed(decorators), command)


def stream_or_path(
    fd: int,
) -> Callable[[click.Context, click.Parameter, str | None], Storage | None]:
    def locate(_: click.Context, _parameter: click.Parameter, value: str | None) -> Storage | None:
        if value is None:
            return None
        # The next file to be opened would take a closed stream's number, and pass for it.
        if value in ("-", _DEVICES[fd]) and (sys.stdin, sys.stdout)[fd] is None:
            raise CounterchainError(
                f"{File(fd).label} is closed",
                f"name a file{' with -o' if fd else ''}, or use a pipe",
            )
        return File(fd) if value == "-" else storage_at(value, "path")

    return locate


input_argument = click.argument(
    "source", metavar="[IN]", default="-", type=ANY_PATH, callback=stream_or_path(0)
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
_check_option = functools.partial(
    click.option,
    "--check",
    type=click.Choice(CHECKS, case_sensitive=False),
    help="How much of workers' work to check. The default is all, but none for raw.",
)
check_option = _check_option()
unused_check_option = _check_option(hidden=True, expose_value=False)


def writing_options(file: str | None, *, forcible: bool = True) -> Decorator:
    """Apply --no-sync and --force to the argument `file`. Every job takes both, needed or not."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(no_sync: bool, force: bool, **arguments: Any) -> Any:
            if file:
                arguments[file].sync, arguments[file].force = not no_sync, force
            return command(**arguments)

        return stacked(
            click.option(
                "--no-sync",
                is_flag=True,
                hidden=not file,
                help="Do not wait for the disk. A power cut may then lose the output.",
            ),
            click.option(
                "--force",
                is_flag=True,
                hidden=not (file and forcible),
                help="Write an output that looks like a mistake, such as over a key.",
            ),
        )(with_flags)

    return decorate


output_option = stacked(
    click.option(
        "-o",
        "--output",
        metavar="OUT",
        default="-",
        type=ANY_PATH,
        callback=stream_or_path(1),
        help="A path or URL, in place of standard output. Only a whole result replaces a file.",
    ),
    writing_options("output"),
)


def folder_options(command: Command) -> Command:
    """With --recursive, the command's namesake for folders runs in its place."""

    @functools.wraps(command)
    def on_file_or_folder(recursive: bool, resume: bool, **arguments: Any) -> Any:
        if recursive:
            from .folders import run_on_folder

            return run_on_folder(command.__name__, resume=resume, **arguments)
        if resume:
            raise CounterchainError("--resume is for folders", "add --recursive, or leave it out")
        return command(**arguments)

    return stacked(
        click.option("--recursive", is_flag=True, help="Take a folder, and do each file in it."),
        click.option(
            "--resume",
            is_flag=True,
            hidden=command.__name__ == "verify",
            help="With --recursive, skip outputs whose size and time fit their source.",
        ),
    )(on_file_or_folder)


def executor_options(command: Command) -> Command:
    """Pass `config: ExecutorConfig`, which also takes in any `check_option`."""

    @functools.wraps(command)
    def with_config(**arguments: Any) -> Any:
        chosen = {name: arguments.pop(name, None) for name in ExecutorConfig._fields}
        config = ExecutorConfig.checked(**chosen)
        return command(config=config, **arguments)

    return stacked(
        click.option("--threads", type=int, metavar="N", help="Run on N threads."),
        click.option("--workers", type=int, metavar="N", help="Run on N local worker processes."),
        click.option("--cluster", metavar="FILE", help="Run on the hosts of a cluster file."),
        click.option("--dask", metavar="ADDRESS", help="Run on a Dask scheduler's workers."),
        click.option("--shared", metavar="DIR", help="Let hosts use DIR, or s3://…, themselves."),
        click.option(
            "--dask-plaintext", is_flag=True, help="Let keys reach a remote Dask without TLS."
        ),
    )(with_config)


@contextmanager
def coordinator_for(
    config: ExecutorConfig, verb: str, verbose: bool
) -> Iterator[CustomCoordinator]:
    """A coordinator that reports to the terminal."""
    with Terminal(verb, verbose) as terminal, CustomCoordinator(config, terminal) as coordinator:
        yield coordinator

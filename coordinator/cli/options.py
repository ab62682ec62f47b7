"""Groups of options that several commands share. Each reaches its command as one argument."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from ...common.errors import CounterchainError
from ...common.storage.base import Storage
from ...common.storage.files import File
from ...common.storage.locations import storage_at
from ..hooks import CHECKS, ExecutorConfig
from .completion import FILES, FOLDERS

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_DEVICES = "/dev/stdin", "/dev/stdout"

ANY_PATH = click.Path(readable=False)
"""Opening it gives a better error than click's."""


def stacked(*decorators: Decorator) -> Decorator:
    """Apply decorators so that options list in the order given."""
    return lambda command: functools.reduce(lambda f, d: d(f), reversed(decorators), command)


def file_option(*names: str, metavar: str = "FILE", **settings: Any) -> Decorator:
    return click.option(*names, metavar=metavar, shell_complete=FILES, **settings)


def only_one(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    """A `multiple` option's callback that refuses a second value. Click would keep the last."""
    if len(set(map(os.path.realpath, values))) > 1:
        raise CounterchainError(
            f"{option.opts[0]} is given {len(values)} times, and this takes only one",
            "give it once",
        )
    return values[-1] if values else None


single_file_option = functools.partial(file_option, multiple=True, callback=only_one)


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
_verbose_option = functools.partial(click.option, "-v", "--verbose", is_flag=True)
verbose_option = _verbose_option(help="Show which worker and back end did what.")
processes_option = click.option(
    "--processes",
    "--chains",
    type=int,
    metavar="N",
    help="Counter Chain's chains in each message or segment: 1 to 16, by default 16.",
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
        _verbose_option(
            help="Show which worker and back end did what; with --recursive, name each file."
        ),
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
        if not config.dask:
            return command(config=config, **arguments)
        from .dask_versions import mismatch_as_note

        with mismatch_as_note():
            return command(config=config, **arguments)

    return stacked(
        click.option("--threads", type=int, metavar="N", help="Run on N threads of this process."),
        click.option("--workers", type=int, metavar="N", help="Run on N local worker processes."),
        file_option("--cluster", help="Run on the hosts of a cluster file."),
        click.option("--dask", metavar="ADDRESS", help="Run on a Dask scheduler's workers."),
        click.option(
            "--shared",
            metavar="DIR",
            shell_complete=FOLDERS,
            help="Let the hosts read and write under DIR, or s3://…, themselves.",
        ),
        click.option(
            "--dask-plaintext", is_flag=True, help="Let keys reach a remote Dask without TLS."
        ),
    )(with_config)

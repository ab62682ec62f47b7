"""The `bench` command. Its help and completion load this module, so the rest waits for a run."""

import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...common.errors import CounterchainError, trying_to
from ...common.platform.system import require_linux

if TYPE_CHECKING:
    from .rows import Row


def _complete_group(_: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """From the help, since the groups take long to load."""
    return re.findall(rf"^ +((?={re.escape(typed)})\w+)  ", bench.help or "", re.MULTILINE)


@click.command()
@click.argument("names", metavar="[GROUP]...", nargs=-1, shell_complete=_complete_group)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every sample.")
@click.option("--huge", is_flag=True, help="Run `growth`, and add 10 GiB files to `memory`.")
@click.option(
    "--size",
    type=click.IntRange(1, 1 << 20),
    default=1024,
    metavar="MIB",
    help="The large file's size. The goals are for the default, 1024.",
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, 600),
    default=0.5,
    metavar="S",
    help="Repeat each row for this long (default 0.5), and at least 5 times.",
)
@click.option(
    "--dir",
    "parent",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="Keep the temporary files here. They take four times --size.",
)
def bench(
    names: tuple[str, ...], as_json: bool, huge: bool, size: int, seconds: float, parent: str | None
) -> None:
    """Measure this machine against OpenSSL, age, cp and others.

    Each row comes from paired runs, and its output is checked. All groups together take a few
    minutes. A goal that is missed does not change the exit status.

    \b
    Groups:
      aes          Counter Chain and CTR in memory, against OpenSSL
      multibuffer  Counter Chain, against Intel's multi-buffer CBC
      des          Counter Chain over DES, against openssl
      modes        tweakable OFB and sector CBC, against OpenSSL
      blockmode    modes written in Python, against built-in cc and OpenSSL
      slow         masked AES and ECSC, on one thread and on two
      stdout       a large file to standard output, against age and openssl
      pipes        the same from a pipe to a pipe, against age and cat
      busy         the default threads beside a busy core, against one
      files        a large file to a file, on tmpfs and on disk, against cp
      sync         the same when it is synced, against age, --no-sync and dd
      folders      5,000 small files, against a shell loop of age
      rekey        a new key for a large file, against cp and sync
      startup      one byte, against Python importing click
      python       encrypt and open in Python, against pyrage and the command
      workers      local workers, against bare pyzmq
      curve        checked workers over TCP, against a bare CURVE echo
      check        the same, against --check none
      dask         local workers, against Dask
      s3           workers from object to object, against rclone
      simulate     256 modelled workers on shared storage, against two
      memory       peak memory and time per byte
      growth       whether those stay flat at ten times the size

    \b
    Examples:
      counterchain bench
      counterchain bench aes modes --json > speed.json
      counterchain bench memory growth --huge --dir /data
    """
    require_linux("`bench`")
    from . import export, table
    from .groups import GROUPS, machine_with_peers
    from .workspace import Workspace

    if unknown := [name for name in names if name not in GROUPS]:
        raise CounterchainError(f"there is no group {unknown[0]!r}", f"use {', '.join(GROUPS)}")
    results: dict[str, list[Row]] = {name: [] for name in names or GROUPS}

    def show(lines: Iterable[str]) -> None:
        for line in lines:
            click.echo(line, err=as_json)

    def measured(name: str) -> "Iterator[Row]":
        with trying_to(f"run the group {name} in {workspace.folder.parent}"):
            for row in GROUPS[name](workspace):
                results[name].append(row)
                yield row

    with trying_to("make a temporary folder"):
        temporary = tempfile.TemporaryDirectory(prefix="counterchain-bench-", dir=parent)
    with temporary as folder:
        workspace = Workspace(Path(folder).absolute(), size << 20, huge, seconds)
        show(table.heading(machine := machine_with_peers(workspace, results)))
        for name in results:
            show(table.table(name, GROUPS[name].__doc__ or "", measured(name)))
    show(table.summary([row for rows in results.values() for row in rows]))
    if as_json:
        click.echo(export.to_json(machine, results))
    _sync_standard_output()


def _sync_standard_output() -> None:
    """It may be a file, as after `> speed.json`."""
    from ...common.storage.file_objects import FileObject

    if results := getattr(sys.stdout, "buffer", None):
        with FileObject(results).open_output() as output:
            output.commit()

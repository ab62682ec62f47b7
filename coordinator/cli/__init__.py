"""The `counterchain` command. A subcommand's module loads only when it is called."""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from ...common.platform import signals
from ...common.platform.console import Program, errors_for_people
from ...common.version import VERSION

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

_MODULES = {
    "keygen": "files",
    "encrypt": "files",
    "decrypt": "files",
    "verify": "files",
    "inspect": "inspect",
    "rekey": "rekey",
    "raw": "raw",
    "disk": "disk",
    "cluster": "cluster",
}
_TOO_MANY = "Too many arguments. An output follows -o, and a value with spaces needs quotes."


def _plugins() -> "EntryPoints":
    """The laboratory's commands, which this package must not import."""
    from importlib.metadata import entry_points

    return entry_points(group="counterchain.commands")


class _Commands(Program, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_MODULES, *sorted(_plugins().names)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None = None
        if cmd_name in _MODULES:
            command = getattr(import_module(f".{_MODULES[cmd_name]}", __name__), cmd_name)
        elif cmd_name in (plugins := _plugins()).names:
            command = plugins[cmd_name].load()
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with errors_for_people():
            try:
                return super().invoke(ctx)
            except click.UsageError as error:
                if not error.message.startswith("Got unexpected extra argument"):
                    raise
                # Click would repeat them, and they may be a passphrase or the rest of a key.
                raise click.UsageError(_TOO_MANY, error.ctx) from None


@click.group(
    "counterchain", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(VERSION, prog_name="counterchain")
def main() -> None:
    """Encrypt in parallel, on threads or a cluster, and measure it.

    \b
    Examples:
      counterchain keygen -o my.key
      counterchain encrypt -k my.key video.mkv -o video.mkv.cc
      counterchain decrypt -k my.key video.mkv.cc -o video.mkv
      counterchain experiment run counter-chain --quick --out results
    """
    if click.get_current_context().invoked_subcommand in _MODULES:  # The laboratory commits often.
        signals.make_commit_final()
    gc.freeze()  # Or each collection would search every module for cycles.
    gc.enable()

"""The `counterchain` command. A subcommand's module loads only when it is called."""

import gc
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from ...common.platform import signals
from ...common.platform.console import Program, errors_for_people
from ...common.version import VERSION

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

# Listing these imports none of them, which would take a second. A test keeps each line equal to the
# first sentence of its command's help.
_SECTIONS = {
    "Protect your data": {
        "keygen": "Make a random key that only you can read.",
        "encrypt": "Encrypt and authenticate a file, a pipe or a folder.",
        "decrypt": "Check and decrypt what `encrypt` wrote.",
        "verify": "Check an encrypted file without writing its plaintext.",
        "inspect": "Describe an encrypted file and what opens it, without a key.",
        "rekey": "Change who can open files, without encrypting them again.",
        "disk": "Encrypt a disk image, and read or change any part.",
    },
    "Study cipher modes": {
        "mode": "List, test and explain modes, built in or your own.",
        "raw": "Run one mode exactly as published, for study.",
    },
    "Measure and predict": {
        "experiment": "Reproduce the papers, or time cases of your own.",
        "simulate": "Predict a job's time on a cluster that you do not have.",
        "bench": "Measure this machine against OpenSSL, age, cp and others.",
    },
    "Set up": {
        "cluster": "Set up and inspect workers on other hosts.",
        "man": "Print the manual page.",
    },
}
_SUMMARIES = {name: text for section in _SECTIONS.values() for name, text in section.items()}
_MODULES = dict.fromkeys(("encrypt", "decrypt", "verify"), "files") | {
    name: name for name in ("keygen", "inspect", "rekey", "disk", "raw", "cluster", "man")
}
_COMPLETION = """For completion, add a line to ~/.bashrc, or the same with zsh_source to ~/.zshrc:

\b
  eval "$(_COUNTERCHAIN_COMPLETE=bash_source counterchain)"

For fish, use fish_source, and pipe the command to `source`.
"""
_TOO_MANY = "Too many arguments. An output follows -o, and a value with spaces needs quotes."


def _plugins() -> "EntryPoints":
    """Other packages' commands, and the laboratory's, which this package must not import."""
    from importlib.metadata import entry_points

    return entry_points(group="counterchain.commands")


class _Commands(Program, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_SUMMARIES, *sorted(_plugins().names - _SUMMARIES.keys())]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None = None
        if cmd_name in _MODULES:
            command = getattr(import_module(f".{_MODULES[cmd_name]}", __name__), cmd_name)
        elif cmd_name in (plugins := _plugins()).names:
            command = plugins[cmd_name].load()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = _SECTIONS | {"From other packages": self._added(ctx)}
        width = max(len(name) for section in sections.values() for name in section)
        for title, section in sections.items():
            if section:
                with formatter.section(title):
                    formatter.write_dl([(name.ljust(width), section[name]) for name in section])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        commands = [
            CompletionItem(name, help=text)
            for name, text in (_SUMMARIES | self._added(ctx)).items()
            if name.startswith(incomplete)
        ]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def _added(self, ctx: click.Context) -> dict[str, str]:
        """The summary of each command that another package adds."""
        names = [name for name in self.list_commands(ctx) if name not in _SUMMARIES]
        return {
            name: command.get_short_help_str(sys.maxsize)
            for name in names
            if (command := self.get_command(ctx, name)) and not command.hidden
        }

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
    "counterchain",
    cls=_Commands,
    epilog=_COMPLETION,
    context_settings={"help_option_names": ["-h", "--help"]},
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

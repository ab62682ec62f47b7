"""`counterchain man`: the help of both programs as one manual page, in roff."""

import inspect
import re
import sys
import textwrap
from collections.abc import Iterator, Mapping
from datetime import date
from importlib.metadata import entry_points

import click

from ...common.version import VERSION

STATUSES = {
    "0": "Done.",
    "1": "Failed: `error:` gives the cause and `hint:` the next step.",
    "2": "The command line cannot be parsed.",
    "128 + signal": "Interrupted.",
    "141": "The output's reader left, as in `| head`. Nothing is printed.",
}
VARIABLES = {
    "AWS_*": "Credentials, region and endpoint for s3:// URLs, as for Amazon's own tools.",
    "COUNTERCHAIN_LINK": "What an experiment assumes of a cluster's links: `emulated`, or the rate "
    "in bits a second that you have shaped them to.",
    "COUNTERCHAIN_SHARE": "A Dask worker's own path to the storage of `--shared`.",
    "COUNTERCHAIN_TOKEN": "A folder that slowed workers lock in turn, if they share a machine but "
    "not its /tmp.",
    "TMPDIR": "Where temporary files go.",
}
_ESCAPES = {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "~": r"\(ti", "^": r"\(ha"}


@click.command()
def man() -> None:
    """Print the manual page.

    It holds the help of every command, and of counterchain-worker.

    \b
    Example:
      counterchain man > counterchain.1 && man ./counterchain.1
    """
    program = click.get_current_context().find_root().command
    worker = entry_points(group="console_scripts")["counterchain-worker"].load()
    click.echo("\n".join(page(program, worker)))


def page(program: click.Command, worker: click.Command) -> Iterator[str]:
    root, *commands = contexts_of(program)
    commands += contexts_of(worker)
    yield f'.TH COUNTERCHAIN 1 {date.today()} "counterchain {VERSION}"'
    yield from (".nh", ".ad l")  # A hyphenated flag could be neither searched for nor copied.
    summary = program.get_short_help_str(sys.maxsize).rstrip(".")
    yield ".SH NAME"
    yield _filled(f"{program.name}, {worker.name} - {summary[0].lower()}{summary[1:]}")
    yield from (".SH SYNOPSIS", _usage(root), ".br", _usage(commands[-1]))
    yield ".SH DESCRIPTION"
    yield from list(_paragraphs(program.help))[1:]  # A heading begins a paragraph itself.
    yield from _paragraphs(program.epilog)
    yield ".SH OPTIONS"
    yield from _options(root)
    yield ".SH COMMANDS"
    for context in commands:
        yield from (f".SS {_text(context.command_path)}", _usage(context))
        yield from _paragraphs(context.command.help)
        yield from _options(context)
        yield from _paragraphs(context.command.epilog)
    yield from (".SH EXIT STATUS", *_definitions(STATUSES))
    yield from (".SH ENVIRONMENT", *_definitions(VARIABLES))


def contexts_of(
    command: click.Command, name: str | None = None, parent: click.Context | None = None
) -> Iterator[click.Context]:
    """Its own, and those of all the commands under it."""
    context = click.Context(command, parent, name or command.name, **command.context_settings)
    yield context
    if isinstance(command, click.Group):
        for each in command.list_commands(context):
            if (child := command.get_command(context, each)) and not child.hidden:
                yield from contexts_of(child, each, context)


def _usage(context: click.Context) -> str:
    pieces = " ".join(context.command.collect_usage_pieces(context))
    return _text(f"`{context.command_path}` {pieces}")


def _options(context: click.Context) -> Iterator[str]:
    """Every command takes --help, which is shown only for the first."""
    command = context.command
    parameters = command.params if context.parent else command.get_params(context)
    options = [it for it in parameters if isinstance(it, click.Option)]
    return _definitions(dict(filter(None, (it.get_help_record(context) for it in options))))


def _definitions(meanings: Mapping[str, str]) -> Iterator[str]:
    for term, meaning in meanings.items():
        yield from (".TP", _text(f"`{term}`"), _filled(meaning))


def _paragraphs(text: str | None) -> Iterator[str]:
    r"""As in click, one that begins with \b keeps its lines, and \f ends the text."""
    for paragraph in filter(None, inspect.cleandoc(text or "").partition("\f")[0].split("\n\n")):
        first, *rest = paragraph.strip("\n").split("\n")
        yield ".PP"
        if first.strip() == "\b":
            yield from (".nf", *map(_text, rest), ".fi")
        else:
            yield _filled(paragraph)


def _filled(text: str) -> str:
    """Running text, on lines as short as roff's style asks."""
    escaped = _text(" ".join(text.split()))
    lines = textwrap.fill(escaped, 76, break_long_words=False, break_on_hyphens=False)
    return lines.replace("\n.", "\n\\&.")


def _text(line: str) -> str:
    """A line that roff prints as it is, in any locale, but with `these words` in bold."""
    line = "".join(_ESCAPES.get(c, c) if c.isascii() else rf"\[u{ord(c):04X}]" for c in line)
    line = re.sub(r"`([^`]+)`", r"\\fB\1\\fR", line)
    return r"\&" + line if line.startswith(".") else line

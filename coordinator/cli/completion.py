"""What a shell offers for an option's value, as its `shell_complete`."""

from collections.abc import Callable, Iterable
from typing import Any

import click

Completer = Callable[[click.Context, click.Parameter, str], list[Any]]

FILES: Completer = click.Path().shell_complete
FOLDERS: Completer = click.Path(file_okay=False).shell_complete


def one_of(names: Iterable[str], *, or_file: bool = False) -> Completer:
    """It completes the last item of a list with commas. Files are offered once no name fits."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        earlier, comma, last = typed.rpartition(",")
        found = [
            CompletionItem(earlier + comma + it) for it in names if it.startswith(last.lower())
        ]
        return FILES(context, parameter, typed) if or_file and not found else found

    return complete


def completing() -> bool:
    """Click converts what is typed so far at each Tab, when no file may be read or run."""
    context = click.get_current_context(silent=True)
    return bool(context and context.resilient_parsing)

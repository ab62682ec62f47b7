"""`counterchain mode`."""

import click

from ...common.modes.registry import MODES
from .examine.command import test
from .explain.command import explain


@click.group()
def mode() -> None:
    """List, test and explain modes, built in or your own.

    MODE is a built-in mode's name, or a Python file that defines one BlockMode.
    """


@mode.command("list")
def list_modes() -> None:
    """Name the built-in modes.

    \b
    Example:
      counterchain mode list
    """
    formatter = click.HelpFormatter()
    formatter.write_dl([(it.name, it.summary) for it in MODES.values()])
    click.echo(formatter.getvalue(), nl=False)


mode.add_command(test)
mode.add_command(explain)

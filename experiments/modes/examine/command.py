"""`counterchain mode test`."""

import json

import click

from ....common.modes.base import Mode
from ....coordinator.cli.modes import ModeChoice


@click.command()
@click.argument("mode", metavar="MODE", type=ModeChoice())
@click.option("--json", "as_data", is_flag=True, help="Print JSON, with calls that replay.")
def test(mode: Mode, as_data: bool) -> None:
    """Measure a mode's properties, and attack it.

    It fills in Table 1 of the Counter Chain paper by experiment, tries the classic attacks, and
    shows a witness for each that succeeds. Finding none proves nothing. MODE is a built-in mode's
    name, or a Python file that defines one BlockMode.

    The exit status is 1 if decryption does not undo encryption, or if equal plaintext shows within
    one message. Other attacks do not change it.

    \b
    Examples:
      counterchain mode test cc
      counterchain mode test my.py --json
    """
    from . import as_json, as_text
    from .examination import examine

    found = examine(mode)
    if as_data:
        click.echo(json.dumps(as_json.document(found), indent=2))
    else:
        click.echo("\n".join(as_text.lines(found)))
    if found.failures:
        click.get_current_context().exit(1)

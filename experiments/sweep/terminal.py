"""What a sweep prints when it ends."""

from collections.abc import Sequence

import click

from ...common.platform.console import say
from ..lab import Data
from ..report.terminal import print_table
from . import tables


def show(data: Data, warnings: Sequence[str]) -> None:
    if data.samples:
        print_table(tables.medians(data), words=3)
        click.echo("\n".join(["", *tables.sentences(data)]))
    for warning in warnings:
        say("warning", warning)

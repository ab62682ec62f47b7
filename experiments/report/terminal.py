"""Figures and tables, for a terminal."""

from math import floor, log10

import click

from ...common.platform.console import printable
from ..lab import Estimate, Table


def to_three_figures(number: float | Estimate) -> str:
    """With no exponent, and as many decimals in an interval as in its value."""
    value = number.value if isinstance(number, Estimate) else number
    return f"{number:,.{max(0, 2 - floor(log10(abs(value) or 1)))}f}"


def print_table(table: Table, text_columns: int) -> None:
    """The first `text_columns` are aligned to the left, and figures to the right."""
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(width) if column < text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        click.echo("  ".join(cells).rstrip())
    click.echo(printable(f"{' and '.join(table.basis).capitalize()}. {table.caption}"))

"""A table as a file for a spreadsheet, and as one for a paper. In both, text stays text."""

import csv
import io
import re
from collections.abc import Sequence

from ..lab import Table

_NUMBER = re.compile(r"[-+]?[\d.,]+%?")
_FIGURE = r"([-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)"
_ESTIMATE = re.compile(rf"{_FIGURE}(?: \({_FIGURE}(?:\N{{EN DASH}}| to ){_FIGURE}\))?")
_LATEX = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    # After a row's closing \\, these would be read as its options.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{NO-BREAK SPACE}": "~",
        "\N{EN DASH}": "--",
        "\N{MINUS SIGN}": "$-$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "·": r"$\cdot$",
        "→": r"$\to$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "≈": r"$\approx$",
        "∞": r"$\infty$",
        "²": "$^2$",
        "µ": r"$\mu$",
        "“": "``",
        "”": "''",
    }
)
_LINE_LETTERS = 30
"""A column with a longer cell is set as paragraphs."""


def as_csv(table: Table) -> str:
    columns = zip(table.header, *table.rows, strict=True)
    rows = [*map(list, zip(*(part for it in columns for part in _numeric(*it)), strict=True))]
    if table.basis and "basis" not in table.header:
        rows = [[*rows[0], "basis"], *([*row, " and ".join(table.basis)] for row in rows[1:])]
    csv.writer(text := io.StringIO()).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _numeric(title: str, *cells: str) -> list[Sequence[str]]:
    """Figures lose their thousands' commas, and their intervals get two columns more."""
    found = [
        [it.replace(",", "") for it in match.groups("")]
        if (match := _ESTIMATE.fullmatch(cell))
        else [cell, "", ""]
        for cell in cells
    ]
    values, lows, highs = ([row[n] for row in found] for n in range(3))
    ends = [(f"{title}, low", *lows), (f"{title}, high", *highs)] if any(lows) else []
    return [(title, *values), *ends]


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts as a formula does."""
    cell = _one_line(cell)
    return f"'{cell}" if cell.startswith(tuple("=+-@")) and not _NUMBER.fullmatch(cell) else cell


def as_latex(table: Table, footer: str) -> str:
    """A `tabular` that needs no package."""
    columns = list(zip(table.header, *table.rows, strict=True))
    wordy = [max(map(len, column)) > _LINE_LETTERS for column in columns]
    paragraph = rf"p{{{max(0.15, 0.9 / len(columns)):.2f}\linewidth}}"
    layout = "".join(paragraph if long else "r" if n else "l" for n, long in enumerate(wordy))
    lines = [
        f"% {_one_line(table.title)}",
        f"% {_one_line(table.caption)}",
        rf"\begin{{tabular}}{{{layout}}}",
        r"\hline",
        _latex_row(table.header),
        r"\hline",
        *map(_latex_row, table.rows),
        r"\hline",
        r"\end{tabular}",
        rf"\par{{\footnotesize {_latex(footer)}\par}}",
    ]
    return "\n".join(lines) + "\n"


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(map(_latex, cells)) + r" \\"


def _latex(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def _one_line(text: str) -> str:
    lines = "; ".join(filter(None, map(str.strip, text.splitlines())))
    return re.sub(r"[\x00-\x1f\x7f]", " ", lines)

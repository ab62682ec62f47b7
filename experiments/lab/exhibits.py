"""The evidence in a report: plots and tables."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .samples import Basis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .findings import Data


class Plot(NamedTuple):
    name: str
    """The stem of its SVG and PDF files, and what a claim's `evidence` calls it."""
    title: str
    caption: str
    basis: tuple[Basis, ...]
    figure: "Figure"
    """From `report.plots.panels`. The report prints the basis in its footer."""


class Table(NamedTuple):
    title: str
    caption: str
    basis: tuple[Basis, ...]
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """Plain text. A row's first cell is its heading, and a cell's second line is small print."""
    marked: frozenset[tuple[int, int]] = frozenset()
    """The (row, column) of each cell to highlight, such as those that contradict the paper."""
    stem: str = ""
    """Its name, where the title would make a poor one."""

    @property
    def name(self) -> str:
        """As a plot's: "Where the time goes" is `where-the-time-goes`."""
        return self.stem or "-".join(re.findall("[a-z0-9]+", self.title.lower())[:12]) or "table"


Exhibits = Sequence[Callable[["Data"], Plot | Table]]

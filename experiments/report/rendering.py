"""Turns plots and tables into what a page shows, and the files that are saved beside it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ..lab import Missing, Plot, Table
from . import export, plots
from .pictures import Pictures, render


class Rendered(NamedTuple):
    """An exhibit, ready for a page."""

    exhibit: Plot | Table
    files: dict[str, bytes]
    """By their paths in the experiment's folder."""
    pictures: Pictures | None = None


def rendered(exhibit: Plot | Table, setting: str, in_column: bool = False) -> Rendered:
    """The `setting` names the machine. Call this inside `plots.theme`."""
    footer = f"{' and '.join(exhibit.basis)} · {setting}" if exhibit.basis else ""
    if isinstance(exhibit, Table):
        texts = {"csv": export.as_csv(exhibit), "tex": export.as_latex(exhibit, footer)}
        files = {f"tables/{exhibit.name}.{kind}": text.encode() for kind, text in texts.items()}
        return Rendered(exhibit, files)
    drawn = render(exhibit.figure, footer, in_column)
    files = {f"{exhibit.name}.{kind}": content for kind, content in drawn.files.items()}
    return Rendered(exhibit, files, drawn)


def draw(
    makers: Iterable[Callable[[], Plot | Table]], setting: str, lead_in_column: bool = False
) -> tuple[list[Rendered], list[str]]:
    """The exhibits that can be made, and why the others cannot. The first plot is the lead."""
    exhibits: list[Rendered] = []
    omissions = []
    for make in makers:
        try:
            with plots.theme():
                in_column = lead_in_column and not lead_of(exhibits)
                exhibits.append(rendered(make(), setting, in_column))
        except Missing as reason:
            omissions.append(str(reason))
    return exhibits, omissions


def lead_of(exhibits: Sequence[Rendered]) -> Rendered | None:
    return next((each for each in exhibits if each.pictures), None)

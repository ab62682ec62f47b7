"""Lays one figure out for each place where it is seen: a page, a column and a phone."""

import io
import textwrap
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from .plots import GREY, legend

_COLUMN_INCHES, _COLUMN_ROW_INCHES = 7.4, 3.1
_PHONE_INCHES, _PHONE_PANEL_INCHES = 4.0, 2.5
_FOOTER_LINE_INCHES, _FOOTER_LETTERS_AN_INCH = 0.15, 16
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Pictures(NamedTuple):
    files: dict[str, bytes]
    """By suffix."""
    page: bytes
    phone: bytes


def render(figure: Figure, footer: str, in_column: bool = False) -> Pictures:
    """Every picture has the footer, as it may be seen with no caption. The figure is altered."""
    width, height = figure.get_size_inches()
    places = [spec for axes in figure.axes if (spec := axes.get_subplotspec())]
    rows = places[0].get_gridspec().nrows
    files = _saved(figure, width, height, footer, "svg", "pdf")
    page = files
    if in_column:
        page = _saved(figure, _COLUMN_INCHES, min(height, rows * _COLUMN_ROW_INCHES), footer, "svg")
    _stack(figure)
    stacked = len(places) * min(height / rows, _PHONE_PANEL_INCHES) + 0.6 * len(figure.legends)
    phone = _saved(figure, _PHONE_INCHES, stacked, footer, "svg")
    return Pictures(files, page["svg"], phone["svg"])


def _saved(
    figure: Figure, width: float, height: float, footer: str, *suffixes: str
) -> dict[str, bytes]:
    figure.set_size_inches(width, height)
    _fit_legend(figure)
    lines = textwrap.wrap(footer, int(width * _FOOTER_LETTERS_AN_INCH))
    margin = (len(lines) * _FOOTER_LINE_INCHES + 0.03) / height
    # Laying out is most of the work, and once is enough for every suffix.
    layout = ConstrainedLayoutEngine(wspace=0.05, hspace=0.05, rect=(0, margin, 1, 1 - margin))
    figure.set_layout_engine(layout)
    layout.execute(figure)
    figure.set_layout_engine(None)
    style: dict[str, Any] = {"ha": "right", "va": "bottom", "color": GREY, "size": 7.5}
    text = figure.text(0.995, 0.005, "\n".join(lines), parse_math=False, **style)
    files = {}
    for suffix in suffixes:
        figure.savefig(file := io.BytesIO(), format=suffix, metadata=_UNDATED[suffix])
        files[suffix] = file.getvalue()
    text.remove()
    return files


def _fit_legend(figure: Figure) -> None:
    """Give the figure's legend fewer columns, until it is no wider than the figure."""
    columns = max((len(each.texts) for each in figure.legends), default=0)
    while (
        columns > 1 and (width := figure.legends[0].get_window_extent().width) > figure.bbox.width
    ):
        columns = max(1, int(columns * figure.bbox.width / width))
        figure.legends[0].remove()
        legend(figure, columns)


def _stack(figure: Figure) -> None:
    """Put the panels one below another, each with the labels that it shared with its row."""
    panels = [(axes, spec) for axes in figure.axes if (spec := axes.get_subplotspec())]
    grid, first = figure.add_gridspec(len(panels), 1), panels[0][0]
    for row, (axes, spec) in enumerate(panels):
        if spec.is_first_col():
            first = axes
        elif axes.get_shared_y_axes().joined(axes, first):
            axes.tick_params(labelleft=True)
            axes.set_ylabel(axes.get_ylabel() or first.get_ylabel())
        elif (ticks := axes.get_yticklabels()) and not any(tick.get_text() for tick in ticks):
            axes.set_yticks(first.get_yticks(), [it.get_text() for it in first.get_yticklabels()])
        axes.set_subplotspec(grid[row])
        axes.set_title(_wrapped(axes.get_title("left"), 36), loc="left")
        axes.set_ylabel(_wrapped(axes.get_ylabel(), 30))


def _wrapped(text: str, letters: int) -> str:
    return "\n".join(textwrap.fill(line, letters) for line in text.splitlines())

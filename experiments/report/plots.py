"""Drawing helpers that give every plot the same look.

Ours is a coloured line with its 95% interval, a paper's figure is a hollow black diamond,
and a model is a dashed line.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator

from ..lab import Estimate, Span

INK, GREY, PALE = "#1f2933", "#7b8794", "#d9dee3"
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#6b5b95", "#8c6d31")
"""Okabe and Ito's first six stay distinct for colour-blind readers."""
PARTS = {"compute": COLOURS[0], "wire": COLOURS[1], "waiting": PALE}

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "font.size": 9,
    "grid.color": "#eceff2",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "svg.hashsalt": "counterchain",
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}


def theme() -> AbstractContextManager[None]:
    """The report draws every exhibit inside this."""
    return matplotlib.rc_context(_STYLE)


def panels(
    columns: int, rows: int = 1, *, height: float = 3.4, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page, and its panels row by row, each `height` inches tall.

    A phone shows them one below another, so each should have a title.
    """
    figure = Figure(figsize=(9.6, height * rows))
    return figure, list(figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat)


def curve(
    axes: Axes, points: Mapping[Any, Estimate], label: str, scale: float = 1, **style: Any
) -> None:
    """Our estimates, times `scale`, with their intervals. `style` goes to matplotlib."""
    values = [each.value * scale for each in points.values()]
    below = [(each.value - each.low) * scale for each in points.values()]
    above = [(each.high - each.value) * scale for each in points.values()]
    style = {"marker": "o", "elinewidth": 1, "capsize": 2, **style}
    before = axes.dataLim.frozen()
    line = axes.errorbar(list(points), values, [below, above], label=label, **style).lines[0]
    # A very wide interval runs off the panel, or it would flatten everything else.
    axes.dataLim.set(before)
    for (x, y), down, up in zip(np.asarray(line.get_xydata()), below, above, strict=True):
        axes.update_datalim([(x, y - min(down, abs(y) / 2)), (x, y + min(up, abs(y) / 2))])


def paper(axes: Axes, points: Mapping[Any, float], label: str = "the paper", **style: Any) -> None:
    style = {
        "color": INK,
        "marker": "D",
        "markersize": 6,
        "fillstyle": "none",
        "ls": "none",
        **style,
    }
    axes.plot(list(points), list(points.values()), label=label, zorder=5, **style)


def model(axes: Axes, points: Mapping[Any, float], label: str, **style: Any) -> None:
    style = {"color": GREY, "ls": "--", "lw": 1.2, **style}
    axes.plot(list(points), list(points.values()), label=label, **style)


def log_x(axes: Axes, ticks: Sequence[float], labels: Sequence[str] | None = None) -> None:
    """A logarithmic x axis that is marked only at `ticks`."""
    axes.set_xscale("log")
    axes.set_xticks(ticks, labels or [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def log_scale(axes: Axes, name: Literal["x", "y"] = "y") -> None:
    """A logarithmic axis with plain numbers, as many as suit the range that is drawn so far."""
    axes.set(**{f"{name}scale": "log"})
    axis = axes.xaxis if name == "x" else axes.yaxis
    low, high = axes.get_xlim() if name == "x" else axes.get_ylim()
    if high < 10 * low:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_minor_locator(NullLocator())
    elif high < 100 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def legend(figure: Figure, columns: int = 6) -> None:
    """One legend above all the panels, with each label once."""
    handles = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=columns)


def timeline(axes: Axes, spans: Sequence[Span], seconds: float) -> None:
    """One job across the workers, in milliseconds.

    The machines share no clock, so a task's time on the wire is drawn half on each side of it.
    """
    workers = sorted({span.worker for span in spans})
    for row, worker in enumerate(workers):
        axes.broken_barh([(0, seconds * 1e3)], (row - 0.35, 0.7), color=PARTS["waiting"])
        for span in (span for span in spans if span.worker == worker):
            wire = (span.received - span.sent - span.queued - span.busy) / 2
            parts = {
                "wire": [(span.sent, wire), (span.received - wire, wire)],
                "compute": [(span.sent + wire + span.queued, span.busy)],
            }
            for part, intervals in parts.items():
                in_ms = [(start * 1e3, length * 1e3) for start, length in intervals]
                axes.broken_barh(in_ms, (row - 0.35, 0.7), color=PARTS[part], linewidth=0)
    axes.set_yticks(range(len(workers)), [f"worker {worker + 1}" for worker in workers])
    axes.set(xlabel="milliseconds from the job's start", xlim=(0, seconds * 1e3))
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    keys = [Patch(color=colour, label=part) for part, colour in PARTS.items()]
    axes.legend(handles=keys, ncols=3, loc="lower right", bbox_to_anchor=(1, 1))

"""The plots of a sweep."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from ..lab import Data, Missing, Plot
from ..report import plots
from ..words import counted, size_text
from .curves import CipherCurves, Curve, by_cipher, capacity

_MARKERS = "osD^v<>P"
_MAX_TICKS = 7
_MAX_CURVES = 6


def by_size(data: Data) -> Plot:
    found = by_cipher(data)
    figure, panels = plots.panels(2, len(found))
    for cipher, times, right in zip(found, panels[::2], panels[1::2], strict=True):
        for it in cipher.curves:
            style = _style(it, found)
            plots.curve(times, it.times, it.name, 1e3, **style)
            if cipher.challengers:
                plots.curve(right, it.speedups(cipher.baseline), it.name, **style)
            else:
                rates = {size: samples.rate() for size, samples in it.by_size.items()}
                plots.curve(right, rates, it.name, 1e-6, **style)
        times.set(title=f"{cipher.name}: time", ylabel="milliseconds")
        if cipher.challengers:
            right.set(
                title=f"{cipher.name}: against {cipher.baseline.name}", ylabel="times as fast"
            )
        else:
            right.set(title=f"{cipher.name}: rate", ylabel="MB/s")
        for axes in times, right:
            _size_axes(axes, cipher.sizes)
    plots.legend(figure, 5 if max(len(it.name) for it in found[0].curves) < 22 else 3)
    caption = "Medians, with 95% intervals."
    if any(cipher.challengers for cipher in found):
        caption += " On the right, a curve beats the baseline where it lies above 1."
    return Plot("by-size", "Time against size", caption, data.samples.basis, figure)


def by_processes(data: Data) -> Plot:
    groups = [
        (cipher, group)
        for cipher in by_cipher(data)
        for mode in dict.fromkeys(it.mode for it in cipher.curves)
        if len(group := cipher.of_mode(mode)) > 1
    ]
    if not groups:
        raise Missing("no mode ran in more than one number of processes")
    columns = 2 if len(groups) == 4 else min(len(groups), 3)
    figure, panels = plots.panels(columns, -(-len(groups) // columns))
    sizes = _spread(list(data.samples.by("size_bytes")), _MAX_CURVES)
    colours = colormaps["viridis"](np.linspace(0.85, 0, len(sizes)))
    for axes, (cipher, group) in zip(panels, groups, strict=False):
        speedups = {it.processes: it.speedups(group[0]) for it in group}
        for size, colour in zip(sizes, colours, strict=True):
            if points := {count: it[size] for count, it in speedups.items() if size in it}:
                plots.curve(axes, points, size_text(size), color=colour)
        used = {count: min(count, capacity(data)) for count in speedups}
        plots.model(axes, {n: used[n] / min(used.values()) for n in used}, "ideal", ls=":")
        title = f"{group[0].mode} over {cipher.name}"
        axes.set(title=title, xlabel="processes", xticks=list(speedups), ylim=(0, None))
        axes.set_ylabel(f"times as fast as in {counted(group[0].processes, 'process')}")
    for axes in panels[len(groups) :]:
        axes.remove()
    plots.legend(figure, _MAX_CURVES + 1)
    caption = "Each mode against itself in the fewest processes, with a curve for each size."
    return Plot("by-processes", "Speed-up against processes", caption, data.samples.basis, figure)


def parts(data: Data) -> Plot:
    if not data.run.conditions.workers:
        raise Missing("threads have no wire, so all of their time counts as compute")
    found, sizes = by_cipher(data), _spread(list(data.samples.by("size_bytes")), 3)
    height = 1.2 + 0.25 * max(len(cipher.curves) for cipher in found)
    figure, panels = plots.panels(len(sizes), len(found), height=height)
    cells = ((cipher, size) for cipher in found for size in sizes)
    for axes, (cipher, size) in zip(panels, cells, strict=True):
        for row, it in enumerate(cipher.curves):
            if size not in it.by_size:
                continue
            means = [np.mean(it.by_size[size].column(part)) * 1e3 for part in plots.PARTS]
            starts = np.cumsum(means) - means
            for (part, colour), mean, start in zip(plots.PARTS.items(), means, starts, strict=True):
                axes.barh(row, mean, 0.7, start, color=colour, label=part)
        names = [it.name if size == sizes[0] else "" for it in cipher.curves]
        axes.set_yticks(range(len(names)), names)
        title = f"{cipher.name}, {size_text(size)}"
        axes.set(title=title, xlabel="milliseconds", ylim=(len(names) - 0.5, -0.5))
        axes.grid(False, axis="y")
    plots.legend(figure)
    caption = (
        "Means, along the worker that finished last. It computes, or its messages are on the wire "
        "with no computing to hide them, or it is waiting for the coordinator."
    )
    return Plot("parts", "Where the time goes", caption, data.samples.basis, figure)


def _style(curve: Curve, found: Sequence[CipherCurves]) -> dict[str, Any]:
    """A colour for each mode, which is paler with fewer processes."""
    everyone = [it for cipher in found for it in cipher.curves]
    modes = list(dict.fromkeys(it.mode for it in everyone))
    counts = sorted({it.processes for it in everyone if it.mode == curve.mode}, reverse=True)
    rank = counts.index(curve.processes)
    colour = np.array(to_rgb((*plots.COLOURS, plots.INK, plots.GREY)[modes.index(curve.mode) % 10]))
    paler = colour + (1 - colour) * 0.8 * rank / len(counts)
    return {"color": tuple(paler), "marker": _MARKERS[rank % len(_MARKERS)]}


def _size_axes(axes: Axes, sizes: Sequence[int]) -> None:
    """Both logarithmic, with as many sizes marked as have room."""
    room, ticks = (sizes[-1] / sizes[0]) ** (1 / (_MAX_TICKS + 1)), [sizes[0]]
    for size in sizes[1:]:
        if size >= ticks[-1] * room:
            ticks.append(size)
    plots.log_x(axes, ticks, list(map(size_text, ticks)))
    plots.log_scale(axes)
    axes.set_xlabel("message")


def _spread(sizes: Sequence[int], most: int) -> list[int]:
    """The smallest, the largest, and a few between."""
    chosen = np.linspace(0, len(sizes) - 1, min(most, len(sizes))).round()
    return [sizes[int(index)] for index in chosen]

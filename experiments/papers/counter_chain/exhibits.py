"""The paper's Figs. 4 to 6, and the timings that go beyond them."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...lab import Basis, Data, Plot, Samples, Table
from ...report import plots
from .speed import PAPER
from .timing import (
    BEYOND,
    BEYOND_BYTES,
    CIPHERS,
    HEADLINE_BYTES,
    KB,
    MAIN,
    PROCESSES,
    TIMELINE,
    gain,
    percent_saved,
)

_COLOURS = dict(zip(PROCESSES, plots.COLOURS, strict=False))
_BEYOND_STYLES: dict[str, dict[str, Any]] = {
    "cbc": {"color": plots.GREY, "marker": "o", "markersize": 10, "mfc": "none", "ls": "none"},
    "ctr": {"color": plots.COLOURS[1], "marker": "s", "ls": ":"},
    "ccm": {"color": plots.COLOURS[2], "marker": "^"},
    "cc": {"color": plots.COLOURS[0]},
}


def improvement(data: Data) -> Plot:
    figure, panels = plots.panels(2, height=3.9, sharey=True)
    smooth = [2 ** (step / 20) for step in range(61)]
    for cipher, axes in zip(CIPHERS, panels, strict=True):
        reported = PAPER[f"fig5_{cipher}"]
        size = reported["size_kb"] * KB
        ours = {n: gain(data, cipher, size, n).map(percent_saved) for n in _counts(data)}
        plots.curve(axes, ours, "ours", zorder=4, ls="none", markersize=6)
        plots.paper(axes, dict(zip(PROCESSES[1:], reported["improvement_percent"], strict=True)))
        plots.model(axes, {n: percent_saved(n) for n in smooth}, "if work is linear in size")
        quadratic = {n: percent_saved(n * n) for n in smooth}
        plots.model(axes, quadratic, "if it is quadratic", color=plots.COLOURS[3], ls=":")
        plots.log_x(axes, PROCESSES)
        axes.set(title=f"{cipher.upper()}, {reported['size_kb']} kB", xlabel="processes")
    panels[0].set(ylabel="CBC's time that CC saves, %")
    plots.legend(figure)
    caption = (
        "Splitting a job n ways saves at most 1 − 1/n of its time, if the work is linear in size. "
        "The paper's AES figures lie above that limit and close to 1 − 1/n², which is what a "
        "program would show if its time grew with the square of the size."
    )
    basis = (*data.samples.where(series=MAIN).basis, Basis.MODELLED)
    return Plot("fig5-improvement", "Fig. 5: the time that CC saves", caption, basis, figure)


def cbc_and_cc(data: Data) -> Plot:
    def draw(axes: Axes, samples: Samples, scale: float) -> None:
        _by_size(axes, samples.where(mode="cbc"), "CBC", scale, color=plots.PALE, lw=6, marker="")
        for count, group in samples.where(mode="cc").by("processes").items():
            _by_size(axes, group, f"CC on {count}", scale, color=_COLOURS[count])

    caption = (
        "Mean times, as in the paper, over CBC's at the largest size: the paper does not name its "
        "divisor. It reports a curve that is not linear."
    )
    title, basis = "Fig. 4: CC against CBC", data.samples.where(series=MAIN).basis
    return Plot("fig4-cbc", title, caption, basis, _normalised(data, draw))


def ctr_and_cc(data: Data) -> Plot:
    def draw(axes: Axes, samples: Samples, scale: float) -> None:
        for count in _counts(data):
            for mode, style in ("cc", {}), ("ctr", {"ls": ":", "marker": "s", "mfc": "white"}):
                group = samples.where(mode=mode, processes=count)
                label = f"{mode.upper()} on {count}"
                _by_size(axes, group, label, scale, color=_COLOURS[count], **style)

    caption = (
        "Mean times, normalised as in Fig. 4. A gap that is there on one worker comes from inside "
        "its core, which can overlap CTR's blocks but not a chain's."
    )
    title, basis = "Fig. 6: CC against CTR", data.samples.where(series=MAIN).basis
    return Plot("fig6-ctr", title, caption, basis, _normalised(data, draw, legend_columns=4))


def absolute_times(data: Data) -> Table:
    samples, rows = data.samples.where(series=MAIN), []
    jobs = [("cbc", 1), *((mode, n) for mode in ("cc", "ctr") for n in _counts(data))]
    for cipher in CIPHERS:
        for size, group in samples.where(cipher=cipher).by("size_bytes").items():
            times = {(c.mode, c.processes): g.median().value for c, g in group.by_case().items()}
            name = f"{cipher.upper()}, {size // KB:,} kB"
            rows.append(
                [name, *(f"{1e3 * times[job]:.1f}" if job in times else "" for job in jobs)]
            )
    profile = data.run.conditions.profile
    caption = "Medians, from the call to its result. “Every case”, below, has intervals."
    if profile.shares("des") != profile.shares("aes"):
        caption += " This profile slows the two ciphers unequally, so compare times within each."
    header = ["", "CBC", *(f"{mode.upper()} on {n}" for mode, n in jobs[1:])]
    return Table("The same times in milliseconds", caption, samples.basis, header, rows)


def timeline(data: Data) -> Plot:
    job = data.observed(TIMELINE)
    figure, (axes,) = plots.panels(1, height=1 + 0.25 * job.processes)
    plots.timeline(axes, job.spans, job.seconds)
    caption = (
        f"CC over AES, 800 kB, in {job.processes} processes. The machines share no clock, so each "
        "task's time on the wire is drawn half before it and half after."
    )
    return Plot("timeline", "One job across the workers", caption, (job.basis,), figure)


def time_split(data: Data) -> Table:
    samples = data.samples.where(series=MAIN, mode="cc", size_bytes=HEADLINE_BYTES)
    rows = [
        [
            f"{cipher.upper()} on {count}",
            *(f"{group.median(part) * 1e3:.2f}" for part in ("seconds", *plots.PARTS)),
        ]
        for cipher in CIPHERS
        for count, group in samples.where(cipher=cipher).by("processes").items()
    ]
    caption = (
        "CC at 800 kB, in milliseconds, along the worker that finished last. Wire covers packing "
        "and carrying its task both ways. Waiting is the rest: the coordinator's own work, and the "
        "tasks sent before it."
    )
    return Table("Where the time goes", caption, samples.basis, ["", "total", *plots.PARTS], rows)


def beyond(data: Data) -> Plot:
    samples = data.samples.where(series=BEYOND)
    figure, panels = plots.panels(2, sharey=True)
    for direction, axes in zip(("encrypt", "decrypt"), panels, strict=True):
        for mode, style in _BEYOND_STYLES.items():
            times = samples.where(direction=direction, mode=mode).medians("processes")
            plots.curve(axes, times, mode.upper(), scale=1e3, **style)
        plots.log_x(axes, list(samples.by("processes")))
        axes.set(title=f"{direction.capitalize()}ion", xlabel="processes")
    panels[0].set(ylabel="milliseconds", ylim=(0, None))
    plots.legend(figure)
    caption = (
        f"AES, {BEYOND_BYTES // KB} kB. Sixteen processes share eight workers. CCM's MAC is one "
        "chain however many workers there are. CBC decrypts in parallel as it is, so CC's "
        "advantage is in encryption alone."
    )
    title = "Beyond the paper: decryption, CCM and 16 processes"
    return Plot("beyond", title, caption, samples.basis, figure)


def _counts(data: Data) -> list[int]:
    """The numbers of processes that the cluster was large enough for."""
    return list(data.samples.where(series=MAIN, mode="cc").by("processes"))


def _normalised(
    data: Data, draw: Callable[[Axes, Samples, float], None], legend_columns: int = 5
) -> Figure:
    figure, panels = plots.panels(2, height=3.7, sharey=True)
    for cipher, axes in zip(CIPHERS, panels, strict=True):
        samples = data.samples.where(series=MAIN, cipher=cipher)
        *_, largest = samples.where(mode="cbc").by("size_bytes").values()
        draw(axes, samples, 1 / largest.mean().value)
        axes.set(title=cipher.upper(), xlabel="message, kB")
        axes.set_xlim(left=0)
    panels[0].set_ylabel("normalised time")
    panels[0].set_ylim(bottom=0)
    plots.legend(figure, legend_columns)
    return figure


def _by_size(axes: Axes, samples: Samples, label: str, scale: float, **style: Any) -> None:
    means = {size / KB: group.mean() for size, group in samples.by("size_bytes").items()}
    plots.curve(axes, means, label, scale, **style)

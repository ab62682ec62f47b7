"""Tables BI to BIV beside ours, and the gains that they imply as a plot."""

from collections.abc import Mapping, Sequence
from functools import partial

from ...lab import Basis, Data, Exhibits, Plot, Table
from ...profiles import TEXTBOOK, TUNED
from ...report import plots
from .speed import BEST_BUFFER, gain
from .timing import BUFFERS, OFB, PAPER, ROWS, SERIES, VARIANTS

_MACHINES = {"i7-4700MQ": "D", "i7-2630QM": "s"}
"""The paper's two, each with its marker."""
_HEADER = ["buffer, bytes", *(f"{buffer:,}" for buffer in BUFFERS)]


def _label(row: str) -> str:
    threads, mode = row.split("-")
    return f"{threads} {mode.upper()}"


def headline(data: Data) -> str:
    xex, xe = (gain(data, TEXTBOOK, f"2x128-{variant}", BEST_BUFFER) for variant in VARIANTS)
    theirs = (f"{1 + PAPER['best_gain_percent'][variant] / 100:.2f}" for variant in VARIANTS)
    return (
        f"With textbook AES and a buffer of {BEST_BUFFER:,} bytes, two threads are {xex:.2f} "
        f"times as fast as serial OFB under XEX, and {xe:.2f} times under XE. The paper reports "
        f"{' and '.join(theirs)}."
    )


def _gains(data: Data) -> Plot:
    figure, panels = plots.panels(2, sharey=True)
    for axes, variant in zip(panels, VARIANTS, strict=True):
        row = f"2x128-{variant}"
        for series in SERIES:
            gains = {buffer: gain(data, series, row, buffer) for buffer in BUFFERS}
            plots.curve(axes, gains, f"{series}, two threads")
        for machine, marker in _MACHINES.items():
            table = PAPER[machine.lower()]
            times = zip(BUFFERS, table[OFB], table[row], strict=True)
            theirs = {buffer: serial / parallel for buffer, serial, parallel in times}
            plots.paper(axes, theirs, f"the paper, {machine}", marker=marker)
        plots.model(axes, dict.fromkeys(BUFFERS, 14 / 10), "14 rounds over 10")
        axes.axhline(1, color=plots.INK, linewidth=0.8)
        plots.log_x(axes, [8e3, 12e3, 20e3, 64e3, 512e3], ["8", "12", "20", "64", "512"])
        axes.set(title=_label(row), xlabel="buffer, kB")
    panels[0].set_ylabel("times as fast as serial OFB")
    plots.legend(figure)
    caption = (
        "Ratios of medians. Each thread runs AES-128's 10 rounds for AES-256's 14, which is where "
        "any gain comes from. The threads synchronise once a buffer, so small buffers cost more."
    )
    basis = Basis.MEASURED, Basis.MODELLED
    return Plot("gains", "The gain of two threads, by buffer size", caption, basis, figure)


def _rows(milliseconds: Mapping[str, Sequence[float]]) -> list[list[str]]:
    """The paper's layout: each two-thread row is followed by its speed-up over serial OFB."""
    rows = []
    for row, times in milliseconds.items():
        rows.append([_label(row), *(f"{ms:,.{1 if ms >= 10 else 2}f}" for ms in times)])
        if row.startswith("2x128"):
            pairs = zip(milliseconds[OFB], times, strict=True)
            rows.append(["its speed-up", *(f"{serial / ms:.3f}" for serial, ms in pairs)])
    return rows


def _ours(series: str, data: Data) -> Table:
    samples = data.samples.where(series=series)

    def mean_ms(row: str, buffer: int) -> float:
        return 1e3 * samples.where(mode=row, buffer_bytes=buffer).mean().value

    rows = _rows({row: [mean_ms(row, buffer) for buffer in BUFFERS] for row in ROWS})
    caption = (
        f"Mean milliseconds for {samples.size / 1e6:g} MB in memory, as the "
        "paper gives them. Starting the second thread is timed."
    )
    if series == TUNED:
        xex, xe = (mean_ms(f"2x128-{variant}", 0) for variant in VARIANTS)
        caption += f" Interleaved on one core, XEX takes {xex:,.2f} ms and XE {xe:,.2f} ms."
    title = f"Tables BI to BIV, on {' and '.join(samples.by('backend'))}"
    return Table(title, caption, samples.basis, _HEADER, rows, stem=f"tables-{series}")


def _theirs(machine: str, _: Data) -> Table:
    caption = f"Mean milliseconds for {PAPER['size_mb']} MB. {PAPER['setup']}."
    return Table(
        f"The paper's, on its {machine}", caption, (), _HEADER, _rows(PAPER[machine.lower()])
    )


EXHIBITS: Exhibits = (
    _gains,
    *(partial(_ours, series) for series in SERIES),
    *(partial(_theirs, machine) for machine in _MACHINES),
)

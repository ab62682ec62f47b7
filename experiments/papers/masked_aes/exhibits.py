"""The paper's Figs. 5 to 9 and both its tables, and what masking costs."""

from collections.abc import Mapping
from functools import partial

from matplotlib.axes import Axes

from ...lab import Basis, Data, Estimate, Missing, Plot, Table
from ...profiles import TEXTBOOK
from ...report import plots
from .speed import PAPER, at_size, gain_of, paper_speedups
from .timing import BYTEWISE, CLUSTER, COST, LARGE_MB, SCHEMES, THREADS, TUNED, Scheme


def _scale_note(data: Data) -> str:
    scale = round(LARGE_MB * 1e6 / at_size(data, "data", 1).size)
    scaled = f"The paper's form ran on 1/{scale} of each size; times are as measured. "
    return (scaled if scale > 1 else "") + f"* marks more threads than the {data.cores} cores."


def _starred(data: Data, threads: int) -> str:
    return f"{threads}{'*' if threads > data.cores else ''}"


def headline(data: Data) -> str:
    rates = {
        form: it.rate().value for form, it in data.samples.where(series=COST).by("form").items()
    }
    if not {TEXTBOOK, BYTEWISE} <= rates.keys():
        raise Missing("the cost of masking was not timed")
    cost = _times(rates[TEXTBOOK] / rates[BYTEWISE])
    lines = [f"The paper's masking takes {cost} times as long as unmasked textbook AES."]
    if threads := max((count for count in THREADS[1:] if count <= data.cores), default=0):
        ours = (f"{gain_of(data, scheme, threads):.2f}" for scheme in SCHEMES)
        theirs = (f"{paper_speedups(scheme)[threads]:.2f}" for scheme in SCHEMES)
        lines.append(
            f"On {threads} threads, sharing out blocks and sharing out S-boxes give speed-ups of "
            f"{' and '.join(ours)}, where the paper has {' and '.join(theirs)}."
        )
    return " ".join(lines)


def _times_by_size(data: Data) -> Plot:
    figure, panels = plots.panels(3)

    def draw(axes: Axes, scheme: str, threads: int, label: str, colour: str) -> None:
        times = data.samples.where(series=scheme, threads=threads).medians("paper_mb")
        times.pop(LARGE_MB, None)
        dotted = ":" if threads > data.cores else "-"
        plots.curve(axes, times, label, 1e3, color=colour, ls=dotted, markersize=2.5)

    for axes, scheme in zip(panels, SCHEMES, strict=False):
        for threads, colour in zip(THREADS, plots.COLOURS, strict=False):
            draw(axes, scheme, threads, _starred(data, threads), colour)
        axes.legend(title="threads")
    for (scheme, name), colour in zip(SCHEMES.items(), plots.COLOURS[-2:], strict=True):
        draw(panels[2], scheme, 8, name, colour)
    panels[2].legend()
    titles = ("Fig. 5: data", "Fig. 6: SubBytes", f"Fig. 7: both, {_starred(data, 8)} threads")
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, xlabel="size in the paper (MB)", ylabel="ms", ylim=(0, None))
    return Plot("sizes", "Time by size", _scale_note(data), (Basis.MEASURED,), figure)


def _curve(data: Data, series: str) -> Mapping[int, Estimate]:
    counts = {sample.get("threads") for sample in data.samples if sample.case.series == series}
    return {threads: gain_of(data, series, threads) for threads in sorted(counts - {1})}


def _speedups(data: Data) -> Plot:
    figure, panels = plots.panels(2, sharey=True)
    for axes, (scheme, name), number in zip(panels, SCHEMES.items(), (8, 9), strict=True):
        plots.curve(axes, _curve(data, scheme), "the paper's form")
        plots.paper(axes, paper_speedups(scheme))
        if data.cores < THREADS[-1]:
            oversubscribed = (data.cores + 0.5, THREADS[-1] + 0.5)
            label = "more threads than cores"
            axes.axvspan(*oversubscribed, color=plots.PALE, alpha=0.4, linewidth=0, label=label)
        axes.set(title=f"Fig. {number}: {name}", xlabel="threads", xticks=THREADS[1:])
    plots.curve(panels[0], _curve(data, TUNED), "the tuned form")
    if on_workers := _curve(data, CLUSTER):
        basis = data.samples.where(series=CLUSTER).basis[0]
        plots.curve(panels[0], on_workers, f"the paper's form on workers ({basis})")
    panels[0].set(ylabel="speed-up over one thread", ylim=(0, None))
    plots.legend(figure, columns=5)
    caption = "The paper's machine has 4 cores, with 2 hardware threads each."
    return Plot("speedups", f"Speed-up at {LARGE_MB:g} MB", caption, data.samples.basis, figure)


def _table(scheme: Scheme, number: int, data: Data) -> Table:
    rows = [
        (
            _starred(data, threads),
            f"{at_size(data, scheme, threads).median() * 1e3:.1f}",
            f"{gain_of(data, scheme, threads):.2f}" if threads > 1 else "",
            f"{PAPER['sequential_s'] / gain:.0f}",
            f"{gain:.2f}" if threads > 1 else "",
        )
        for threads, gain in ({1: 1.0} | paper_speedups(scheme)).items()
    ]
    return Table(
        f"Table {number}: {SCHEMES[scheme]} at {LARGE_MB:g} MB",
        f"The paper swaps its two tables' captions; we follow its text. {_scale_note(data)}",
        (Basis.MEASURED,),
        ("threads", "our time (ms)", "our speed-up", "the paper's time (s)", "its speed-up"),
        rows,
        stem=f"table-{number}",
    )


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.2f}"


def _cost(data: Data) -> Table:
    forms = data.samples.where(series=COST).by("form")
    rates = {form: samples.rate() for form, samples in forms.items()}
    order = sorted(rates, key=lambda form: -rates[form].value)
    unmasked = [form for form in order if form not in ("masked", BYTEWISE)]
    rows = [
        (
            form,
            f"{rates[form] * 1e-6:.{2 if form == BYTEWISE else 0}f}",
            *(_times(rates[plain].value / rates[form].value) for plain in unmasked),
        )
        for form in order
    ]
    return Table(
        "What masking costs",
        "AES-128 in ECB on one thread, with the making of masks. The paper never times this.",
        (Basis.MEASURED,),
        ("back end", "MB/s", *(f"time over {plain}'s" for plain in unmasked)),
        rows,
    )


EXHIBITS = (
    _speedups,
    _times_by_size,
    partial(_table, "subbytes", 1),
    partial(_table, "data", 2),
    _cost,
)

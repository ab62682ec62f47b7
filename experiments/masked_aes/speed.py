"""The paper's figures and tables, and a verdict on each of its timings."""

from collections.abc import Mapping
from functools import partial

from matplotlib.axes import Axes

from ..lab import (
    Basis,
    Claim,
    Data,
    Estimate,
    Finding,
    Missing,
    Plot,
    Samples,
    Table,
    published,
    speedup,
)
from ..profiles import TEXTBOOK
from ..report import plots
from .timing import BYTEWISE, CLUSTER, COST, LARGE_MB, SCHEMES, THREADS, TUNED, Scheme

PAPER = published("masked-aes")
_PAPER_RATE = PAPER["size_mb"] * 1e6 / PAPER["sequential_s"]
_ENOUGH = 0.85
"""The share of a paper's speed-up that counts as reaching it."""


def _paper_speedups(scheme: str) -> dict[int, float]:
    return dict(zip(PAPER["threads"], PAPER[f"{scheme}_speedup"], strict=True))


def _at_size(data: Data, series: str, threads: int, megabytes: float = LARGE_MB) -> Samples:
    """One thread is the same sequential program under both schemes."""
    if threads == 1 and series in SCHEMES:
        series = "data"
    size = {} if series == CLUSTER else {"paper_mb": megabytes}
    return data.samples.where(series=series, threads=threads, **size)


def _speedup(data: Data, series: str, threads: int, megabytes: float = LARGE_MB) -> Estimate:
    return speedup(*(_at_size(data, series, count, megabytes) for count in (1, threads)))


def _need_cores(data: Data, threads: int) -> None:
    if data.cores < threads:
        raise Missing(f"it needs {threads} cores, and this machine has {data.cores}")


def _linear(data: Data) -> Finding:
    slopes = [
        data.samples.where(series=scheme, threads=threads).growth()
        for scheme in SCHEMES
        for threads in THREADS
        if threads <= data.cores
    ]
    holds = min(slopes) >= 0.85 and max(slopes) <= 1.15
    return Finding.of(holds, f"time grows as size to the power {min(slopes):.2f}–{max(slopes):.2f}")


def _sequential(data: Data) -> Finding:
    rate = _at_size(data, "data", 1).rate()
    return Finding.of(1 / 3 <= rate.value / _PAPER_RATE <= 3, f"{rate * 1e-3:.0f} kB/s")


def _reaches(scheme: Scheme, threads: int, data: Data) -> Finding:
    series: str = scheme
    cluster_cores = sum({worker.host: worker.cores for worker in data.run.workers}.values())
    emulated = data.run.conditions.profile.cpu_share < 1 and data.run.conditions.workers >= threads
    if scheme == "data" and data.cores < threads and (emulated or cluster_cores >= threads):
        series = CLUSTER
    else:
        _need_cores(data, threads)
    gain = _speedup(data, series, threads)
    if gain.low > 1.1 * threads:
        raise Missing(f"{gain.value:.2f} is more than {threads} can give: the machine was busy")
    return Finding.of(
        gain.value >= _ENOUGH * _paper_speedups(scheme)[threads],
        f"{gain:.2f}" + (" on workers" if series == CLUSTER else ""),
        _at_size(data, series, threads).basis,
    )


def _at_nine_megabytes(data: Data) -> Finding:
    _need_cores(data, 8)
    paper = PAPER["at_9_mb_s"]
    gains = {scheme: _speedup(data, scheme, 8, 9.0).value for scheme in SCHEMES}
    holds = all(gains[s] >= _ENOUGH * paper["sequential"] / paper[f"{s}_8"] for s in SCHEMES)
    return Finding.of(holds, " and ".join(f"{gain:.2f}" for gain in gains.values()))


def _data_wins(data: Data) -> Finding:
    _need_cores(data, 2)
    threads = max(count for count in THREADS if count <= data.cores)
    gain = speedup(_at_size(data, "subbytes", threads), _at_size(data, "data", threads))
    return Finding.of(gain.low > 1, f"{gain:.2f} times as fast on {threads} threads")


def _beats_unmasked(data: Data) -> Finding:
    best = max(_at_size(data, "data", threads).rate().value for threads in THREADS)
    ratio = best / data.samples.where(series=COST, form=TEXTBOOK).rate().value
    return Finding.of(ratio >= _ENOUGH * 5, f"{ratio:.2g} times its speed, at best")


CLAIMS = [
    Claim(
        "Time is linear in size",
        "Figs. 5 and 6",
        "linear",
        "On log scales, every curve whose threads have a core each has a slope of 0.85 to 1.15.",
        _linear,
    ),
    Claim(
        f"One thread takes {PAPER['sequential_s']} s for {PAPER['size_mb']} MB",
        "Section 6",
        f"{_PAPER_RATE / 1e3:.0f} kB/s",
        "The paper's form runs within a factor of 3 of that rate.",
        _sequential,
    ),
    *(
        Claim(
            f"Speed-up of {name} on {threads} threads",
            "Fig. 8, Table 2" if scheme == "data" else "Fig. 9, Table 1",
            f"{gain:.2f}",
            f"Ours is at least {_ENOUGH:.0%} of it, with a core for each thread."
            + (" Failing that, workers stand in for threads." if scheme == "data" else ""),
            partial(_reaches, scheme, threads),
        )
        for scheme, name in SCHEMES.items()
        for threads, gain in _paper_speedups(scheme).items()
    ),
    Claim(
        "At 9 MB, 8 threads cut {sequential} s to {data_8} s by data and {subbytes_8} s by "
        "SubBytes".format(**PAPER["at_9_mb_s"]),
        "Figs. 5 and 6",
        " and ".join(
            f"{PAPER['at_9_mb_s']['sequential'] / PAPER['at_9_mb_s'][f'{scheme}_8']:.2f}"
            for scheme in SCHEMES
        ),
        f"Both speed-ups are at least {_ENOUGH:.0%} of the paper's, on 8 cores.",
        _at_nine_megabytes,
    ),
    Claim(
        "Data parallelism beats SubBytes parallelism",
        "Fig. 7",
        "faster",
        "The ratio's interval is above 1, on the most threads that have a core each.",
        _data_wins,
    ),
    Claim(
        "Masked AES on 8 threads is about 5 times as fast as sequential unmasked AES",
        "Abstract",
        "5 (its tables compare with masked AES)",
        f"The paper's form, on any count of threads, reaches {_ENOUGH:.0%} of that against the "
        "unmasked textbook back end.",
        _beats_unmasked,
    ),
]


def _scale_note(data: Data) -> str:
    scale = round(LARGE_MB * 1e6 / _at_size(data, "data", 1).size)
    scaled = f"The paper's form ran on 1/{scale} of each size; times are as measured. "
    return (scaled if scale > 1 else "") + f"* marks more threads than the {data.cores} cores."


def _starred(data: Data, threads: int) -> str:
    return f"{threads}{'*' if threads > data.cores else ''}"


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
    return {threads: _speedup(data, series, threads) for threads in sorted(counts - {1})}


def _speedups(data: Data) -> Plot:
    figure, panels = plots.panels(2, sharey=True)
    for axes, (scheme, name), number in zip(panels, SCHEMES.items(), (8, 9), strict=True):
        plots.curve(axes, _curve(data, scheme), "the paper's form")
        plots.paper(axes, _paper_speedups(scheme))
        if data.cores < THREADS[-1]:
            crowded = (data.cores + 0.5, THREADS[-1] + 0.5)
            label = "more threads than cores"
            axes.axvspan(*crowded, color=plots.PALE, alpha=0.4, linewidth=0, label=label)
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
            f"{_at_size(data, scheme, threads).median() * 1e3:.1f}",
            f"{_speedup(data, scheme, threads):.2f}" if threads > 1 else "",
            f"{PAPER['sequential_s'] / gain:.0f}",
            f"{gain:.2f}" if threads > 1 else "",
        )
        for threads, gain in ({1: 1.0} | _paper_speedups(scheme)).items()
    ]
    return Table(
        f"Table {number}: {SCHEMES[scheme]} at {LARGE_MB:g} MB",
        f"The paper swaps its two tables' captions; we follow its text. {_scale_note(data)}",
        (Basis.MEASURED,),
        ("threads", "our time (ms)", "our speed-up", "the paper's time (s)", "its speed-up"),
        rows,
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
    _times_by_size,
    _speedups,
    partial(_table, "subbytes", 1),
    partial(_table, "data", 2),
    _cost,
)

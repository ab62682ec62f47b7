"""The paper's Figs. 13 to 15, its Eq. 1 against the clock, and the tuned form beside them."""

from contextlib import suppress

from ....common.modes.ecsc import BLOCK
from ...lab import Basis, Data, Missing, Plot, Samples, Table, speedup
from ...report import plots
from ...words import counted
from .security import RECOVERED
from .speed import PAPER_GAIN, SETUPS, equation_1, largest, stage_ms, two_blocks_ms
from .timing import MODEL, TUNED


def _setups(data: Data) -> dict[tuple[int, int], str]:
    """Those that this machine could run."""
    timed = data.samples.where(series=MODEL).by("cores")
    return {(threads, cores): name for (threads, cores), name in SETUPS.items() if cores in timed}


def headline(data: Data) -> str:
    recovered = data.observed(RECOVERED)
    lines = [
        f"In our reconstruction of the cipher, {2 * BLOCK} known bytes give away {sum(recovered)} "
        f"of {len(recovered)} keys."
    ]
    with suppress(Missing):
        gain = speedup(largest(data, 1, 1), largest(data, 4, 2))
        lines.append(
            f"Four threads on two cores are {gain:.2f} times as fast as one thread, where the "
            f"paper's Eq. 1 gives {PAPER_GAIN:.2f}."
        )
    return "\n".join(lines)


def _rates(data: Data) -> Plot:
    figure, panels = plots.panels(3, sharey=True)
    figures = {
        "Fig. 13: one thread": [(1, 1), (1, 2)],
        "Fig. 14: two cores": [(1, 2), (4, 2)],
        "Fig. 15: all four": list(SETUPS),
    }
    for axes, (title, shown) in zip(panels, figures.items(), strict=True):
        for ((threads, cores), name), colour in zip(
            _setups(data).items(), plots.COLOURS, strict=False
        ):
            if (threads, cores) in shown:
                sizes = data.samples.where(series=MODEL, threads=threads, cores=cores).by(
                    "size_bytes"
                )
                rates = {size / 1e3: samples.rate() for size, samples in sizes.items()}
                plots.curve(axes, rates, name, 1e-3, color=colour)
        axes.set(title=title, xlabel="message (kB)")
    panels[0].set(ylabel="kB/s", ylim=(0, None))
    plots.legend(figure)
    caption = (
        "The paper's form, a full multiplication for each block. The paper compares two machines; "
        "here one machine is pinned to one core or to two."
    )
    return Plot("rates", "Encryption rate", caption, (Basis.MEASURED,), figure)


def _equation(data: Data) -> Table:
    rows = [
        (
            name,
            *(f"{stage_ms(data, stage, cores).value * 1e3:.3g}" for stage in ("keystream", "xor")),
            f"{stage_ms(data, 'switch', cores).value * 1e3:.3g}" if threads > 1 else "none",
            f"{equation_1(data, threads, cores) * 1e3:.1f}",
            f"{two_blocks_ms(data, threads, cores) * 1e3:.1f}",
        )
        for (threads, cores), name in _setups(data).items()
    ]
    return Table(
        "Eq. 1 against the clock",
        "Microseconds. Each stage is timed alone. A switch is half of a block's trip to a waiting "
        "thread and back.",
        (Basis.MEASURED, Basis.MODELLED),
        ("", "keystream", "XOR", "switch", "two blocks by Eq. 1", "two blocks, measured"),
        rows,
    )


def _tuned(data: Data) -> Table:
    jobs = {f"the paper's form, {name}": largest(data, *at) for at, name in _setups(data).items()}
    for threads, samples in data.samples.where(series=TUNED).by("threads").items():
        jobs[f"the tuned form, {counted(threads, 'thread')}"] = samples
    slowest = largest(data, 1, 1).rate().value
    rows = [
        (name, f"{rate * 1e-6:.2f}", f"{rate.value / slowest:.2f}")
        for name, rate in zip(jobs, map(Samples.rate, jobs.values()), strict=True)
    ]
    return Table(
        "More threads, or less work",
        "The tuned form adds P1 to reach each next block, and shares its inversions.",
        (Basis.MEASURED,),
        ("", "MB/s", "times the first row"),
        rows,
    )


EXHIBITS = (_rates, _equation, _tuned)

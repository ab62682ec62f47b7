"""What the wire costs: the cost model, slower links, and where distribution stops paying."""

from statistics import median

from ...coordinator.cli.terminal import in_bytes
from ..lab import Basis, Data, Plot, Samples, speedup
from ..profiles import rate_text
from ..report import plots
from .timing import (
    CIPHERS,
    FIXED_COST,
    HEADLINE_BYTES,
    MAIN,
    PROCESSES,
    TODAY_THREAD,
    TODAY_WORKERS,
    WORKERS,
    gain,
)

FORMULA = "time = compute + fixed cost + size / up + (1 + 1 / workers) × size / (2 × down)"
RATES = (10**9, 10**8)
_PAYLOAD_SHARE = 1448 / 1514
"""What TCP, IP and Ethernet headers leave of a frame."""


def wire_seconds(size: int, workers: int, up: float, down: float) -> float:
    """All data crosses the coordinator's one link, twice.

    If tasks left in turn, sending would hide every reply but the last. If they left side by side,
    it would hide none. TCP does something in between, and the model takes the middle.
    """
    return 8 * size / up + 8 * size / down * (1 + 1 / workers) / 2


def modelled_seconds(data: Data, case: Samples, up: float, down: float) -> float:
    """The cost model for one case of a run, on links that carry so many bits a second."""
    (workers,), (size,) = case.by("processes"), case.by("size_bytes")
    tiny = data.samples.where(series=FIXED_COST, processes=workers)
    fixed = median(sample.timing.seconds - sample.timing.compute for sample in tiny)
    return median(case.column("compute")) + fixed + wire_seconds(size, workers, up, down)


def _carried(rate: int) -> tuple[float, float]:
    return _PAYLOAD_SHARE * rate, _PAYLOAD_SHARE * rate


def slower_links(data: Data) -> Plot:
    network = data.run.conditions.network
    figure, panels = plots.panels(2, sharey=True)
    for cipher, axes in zip(CIPHERS, panels, strict=True):
        samples = data.samples.where(series=MAIN, cipher=cipher, size_bytes=HEADLINE_BYTES)
        cbc, cc = samples.where(mode="cbc"), samples.where(mode="cc").by("processes")
        plots.model(axes, {n: n for n in PROCESSES}, "no wire at all", ls=":")
        for rate, colour in zip(RATES, plots.COLOURS[1:], strict=False):
            one = modelled_seconds(data, cbc, *_carried(rate))
            gains = {n: one / modelled_seconds(data, cc[n], *_carried(rate)) for n in cc}
            plots.model(axes, gains, f"modelled at {rate_text(rate)}", color=colour)
        ours = {n: gain(data, cipher, HEADLINE_BYTES, n) for n in cc}
        plots.curve(axes, ours, f"ours, {network}", ls="none", markersize=6, zorder=4)
        axes.set(title=f"{cipher.upper()}, 800 kB", xlabel="processes", xticks=PROCESSES)
    panels[0].set(ylabel="CC's speed-up over CBC", ylim=(0, None))
    plots.legend(figure)
    caption = (
        "The paper does not give its links' rate. Every byte crosses the coordinator's one link, "
        f"which more workers do not widen. The model takes this run's compute times, and the "
        f"fixed cost of its 1 kB jobs: {FORMULA}."
    )
    basis = (*samples.basis, Basis.MODELLED)
    return Plot("links", "The same job at 1 Gb/s and 100 Mb/s", caption, basis, figure)


def today(data: Data) -> Plot:
    figure, panels = plots.panels(2, sharey=True)
    speeds = []
    for cipher, axes in zip(CIPHERS, panels, strict=True):
        here = data.samples.where(series=TODAY_THREAD, cipher=cipher).by("size_bytes")
        there = data.samples.where(series=TODAY_WORKERS, cipher=cipher)
        gains = {size: speedup(here[size], there.where(size_bytes=size)) for size in here}
        plots.curve(axes, gains, f"ours, {data.run.conditions.network}", zorder=4)
        alone = {size: group.median().value for size, group in here.items()}
        for rate, colour in zip(RATES, plots.COLOURS[1:], strict=False):
            apart = {
                size: time / (time / WORKERS + wire_seconds(size, WORKERS, *_carried(rate)))
                for size, time in alone.items()
            }
            plots.model(axes, apart, f"at best, at {rate_text(rate)}", color=colour)
        axes.axhline(1, color=plots.INK, lw=1, label="workers pay above this line")
        plots.log_x(axes, list(here), [in_bytes(size) for size in here])
        plots.log_y(axes)
        axes.set(title=f"{cipher.upper()} on {next(iter(there)).timing.backend}", xlabel="message")
        speeds.append(f"{in_bytes(max(alone) / alone[max(alone)])}/s over {cipher.upper()}")
    panels[0].set(ylabel="speed-up over one local thread")
    plots.legend(figure, 4)
    # A byte's time on the wire must be less than what the workers save in computing it.
    even = [(1 - 1 / WORKERS) / wire_seconds(1, WORKERS, *_carried(rate)) for rate in RATES]
    machines = len({worker.host for worker in data.run.workers})
    caption = (
        f"CC in 16 processes with the tuned back end and no slowing, on {max(there.by('workers'))} "
        f"workers {'that share one machine' if machines == 1 else f'on {machines} machines'}. "
        f"One local thread does {' and '.join(speeds)}. The dashed lines model eight machines "
        "with no fixed cost. They win only if that speed is under "
        f"{in_bytes(even[0])}/s at {rate_text(RATES[0])}, or "
        f"{in_bytes(even[1])}/s at {rate_text(RATES[1])}."
    )
    basis = (Basis.MEASURED, Basis.MODELLED)
    return Plot("today", "Today: where distribution stops paying", caption, basis, figure)

"""What the wire costs: the cost model, slower links, and where distribution stops paying."""

from ...coordinator.cli.terminal import in_bytes
from ...coordinator.lan.bandwidth import Link
from ..lab import Basis, Data, Missing, Plot, Samples, speedup
from ..profiles import rate_text
from ..report import plots
from .timing import (
    CIPHERS,
    HEADLINE_BYTES,
    MAIN,
    PROCESSES,
    TODAY_THREAD,
    TODAY_WORKERS,
    WORKERS,
    gain,
)

FORMULA = "time = compute + round trip + size / up + size / (workers × down)"
RATES = (10**9, 10**8)
_PAYLOAD_SHARE = 1448 / 1514
"""What TCP, IP and Ethernet headers leave of a frame."""
_LAN_ROUND_TRIP = 0.0003


def modelled_seconds(compute: float, size: int, workers: int, link: Link) -> float:
    """All input leaves by the coordinator's one link. Only the last reply is not hidden behind it.

    `compute` is the time of one worker's share.
    """
    return compute + link.round_trip + 8 * size / link.up + 8 * size / (workers * link.down)


def measured_link(data: Data) -> Link:
    if not data.run.links:
        raise Missing("no links were measured")
    return data.run.links.coordinator


def _link_at(rate: int) -> Link:
    return Link(_LAN_ROUND_TRIP, _PAYLOAD_SHARE * rate, _PAYLOAD_SHARE * rate)


def _on_link(samples: Samples, workers: int, rate: int) -> float:
    compute = samples.median("compute").value
    return modelled_seconds(compute, HEADLINE_BYTES, workers, _link_at(rate))


def slower_links(data: Data) -> Plot:
    network = data.run.conditions.network
    figure, panels = plots.panels(2, sharey=True)
    for cipher, axes in zip(CIPHERS, panels, strict=True):
        samples = data.samples.where(series=MAIN, cipher=cipher, size_bytes=HEADLINE_BYTES)
        cbc, cc = samples.where(mode="cbc"), samples.where(mode="cc").by("processes")
        plots.model(axes, {n: n for n in PROCESSES}, "no wire at all", ls=":")
        for rate, colour in zip(RATES, plots.COLOURS[1:], strict=False):
            gains = {n: _on_link(cbc, 1, rate) / _on_link(each, n, rate) for n, each in cc.items()}
            plots.model(axes, gains, f"modelled at {rate_text(rate)}", color=colour)
        ours = {n: gain(data, cipher, HEADLINE_BYTES, n) for n in cc}
        plots.curve(axes, ours, f"ours, {network}", ls="none", markersize=6, zorder=4)
        axes.set(title=f"{cipher.upper()}, 800 kB", xlabel="processes", xticks=PROCESSES)
    panels[0].set(ylabel="CC's speed-up over CBC", ylim=(0, None))
    plots.legend(figure)
    caption = (
        "The paper does not give its links' rate. Every byte crosses the coordinator's one link, "
        f"which more workers do not widen. The model takes this run's compute times: {FORMULA}."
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
                size: time / modelled_seconds(time / WORKERS, size, WORKERS, _link_at(rate))
                for size, time in alone.items()
            }
            plots.model(axes, apart, f"eight machines at {rate_text(rate)}, modelled", color=colour)
        axes.axhline(1, color=plots.INK, lw=1, label="workers pay above this line")
        plots.log_x(axes, list(here), [in_bytes(size) for size in here])
        plots.log_y(axes)
        axes.set(title=f"{cipher.upper()} on {next(iter(there)).timing.backend}", xlabel="message")
        speeds.append(f"{in_bytes(max(alone) / alone[max(alone)])}/s over {cipher.upper()}")
    panels[0].set(ylabel="workers' speed over one local thread's")
    plots.legend(figure, 4)
    # Large jobs break even where size / speed equals the model's time for size / (WORKERS × speed).
    even = [_link_at(rate).up / 8 * (WORKERS - 1) / (WORKERS + 1) for rate in RATES]
    machines = len({worker.host for worker in data.run.workers})
    caption = (
        f"CC in 16 processes with the tuned back end and no slowing, on {max(there.by('workers'))} "
        f"workers {'that share one machine' if machines == 1 else f'on {machines} machines'}. "
        f"One local thread does {' and '.join(speeds)}. By the model, eight machines can beat it "
        f"only if that is under {in_bytes(even[0])}/s at {rate_text(RATES[0])}, or "
        f"{in_bytes(even[1])}/s at {rate_text(RATES[1])}."
    )
    basis = (Basis.MEASURED, Basis.MODELLED)
    return Plot("today", "Today: where distribution stops paying", caption, basis, figure)

"""What the wire costs: the cost model, slower links, and where distribution stops paying."""

from statistics import median

from ....common.platform.status_line import in_bytes
from ...lab import Basis, Data, Plot, Samples, speedup
from ...profiles import rate_text
from ...report import plots
from .timing import (
    CIPHERS,
    FIXED_COST,
    HEADLINE_BYTES,
    MAIN,
    PROCESSES,
    TODAY_BYTES,
    TODAY_THREAD,
    TODAY_WORKERS,
    WORKERS,
    gain,
)

FORMULA = (
    "compute + max(fixed(n), fixed(1) + size/up + size/down × (n + 1)/2n), "
    "where fixed(n) is the overhead of a 1 kB job on n workers"
)
RATES = (10**9, 10**8)
_SPEEDS = [10 ** (5 + step / 20) for step in range(101)]
_PAYLOAD_SHARE = 1448 / 1514
"""What TCP, IP and Ethernet headers leave of a frame."""


def wire_seconds(size: int, workers: int, up: float, down: float) -> float:
    """All data crosses the coordinator's one link, twice.

    If tasks left in turn, sending would hide every reply but the last. If they left side by side,
    it would hide none. TCP does something in between, and the model takes the middle.
    """
    return 8 * size / up + 8 * size / down * (1 + 1 / workers) / 2


def modelled_seconds(data: Data, case: Samples, up: float, down: float) -> float:
    """The cost model for one case of a run, on links that carry so many bits a second.

    Messages are handled while the link carries others, so only the slower of the two counts.
    """

    def fixed(workers: int) -> float:
        tiny = data.samples.where(series=FIXED_COST, processes=workers)
        return median(sample.timing.seconds - sample.timing.compute for sample in tiny)

    (workers,), (size,) = case.by("processes"), case.by("size_bytes")
    transfer = fixed(1) + wire_seconds(size, workers, up, down)
    return median(case.column("compute")) + max(fixed(workers), transfer)


def _payload_rates(rate: int) -> tuple[float, float]:
    return _PAYLOAD_SHARE * rate, _PAYLOAD_SHARE * rate


def slower_links(data: Data) -> Plot:
    network = data.run.conditions.network
    figure, panels = plots.panels(2, sharey=True)
    for cipher, axes in zip(CIPHERS, panels, strict=True):
        samples = data.samples.where(series=MAIN, cipher=cipher, size_bytes=HEADLINE_BYTES)
        cbc, cc = samples.where(mode="cbc"), samples.where(mode="cc").by("processes")
        plots.model(axes, {n: n for n in PROCESSES}, "no wire at all", ls=":")
        for rate, colour in zip(RATES, plots.COLOURS[1:], strict=False):
            one = modelled_seconds(data, cbc, *_payload_rates(rate))
            gains = {n: one / modelled_seconds(data, cc[n], *_payload_rates(rate)) for n in cc}
            plots.model(axes, gains, f"modelled at {rate_text(rate)}", color=colour)
        ours = {n: gain(data, cipher, HEADLINE_BYTES, n) for n in cc}
        plots.curve(axes, ours, f"ours, {network}", ls="none", markersize=6, zorder=4)
        axes.set(title=f"{cipher.upper()}, 800 kB", xlabel="processes", xticks=PROCESSES)
    panels[0].set(ylabel="CC's speed-up over CBC", ylim=(0, None))
    plots.legend(figure)
    caption = (
        "The paper does not give its links' rate. Every byte crosses the coordinator's one link, "
        f"which more workers do not widen. From this run's times, the model gives a job "
        f"{FORMULA}."
    )
    basis = (*samples.basis, Basis.MODELLED)
    return Plot("links", "The same job at 1 Gb/s and 100 Mb/s", caption, basis, figure)


def today(data: Data) -> Plot:
    figure, (measured, modelled) = plots.panels(2, height=3.7)
    remote, speeds = data.samples.where(series=TODAY_WORKERS), {}
    for cipher, colour in zip(CIPHERS, plots.COLOURS[::3], strict=False):
        local = data.samples.where(series=TODAY_THREAD, cipher=cipher).by("size_bytes")
        gains = {
            size: speedup(local[size], remote.where(cipher=cipher, size_bytes=size))
            for size in local
        }
        plots.curve(measured, gains, cipher.upper(), color=colour)
        speeds[cipher] = speed = local[max(local)].rate().value
        modelled.axvline(speed, color=colour, lw=1)
    plots.log_x(measured, TODAY_BYTES, [in_bytes(size) for size in TODAY_BYTES])
    measured.set(title=f"Measured, {data.run.conditions.network}", xlabel="message")
    measured.set(ylabel="workers' speed-up over one local thread")

    break_even = []
    for rate, colour in zip(RATES, plots.COLOURS[1:], strict=False):
        wire = wire_seconds(1, WORKERS, *_payload_rates(rate))
        curve = {speed: 1 / (1 / WORKERS + speed * wire) for speed in _SPEEDS}
        plots.model(modelled, curve, f"at {rate_text(rate)}", color=colour)
        break_even.append(f"{in_bytes((1 - 1 / WORKERS) / wire)}/s at {rate_text(rate)}")
    plots.log_x(modelled, _SPEEDS[::20], [in_bytes(speed) for speed in _SPEEDS[::20]])
    modelled.set(
        title="Modelled, eight machines and a long message",
        xlabel="what one thread encrypts in a second",
    )
    for axes in measured, modelled:
        axes.axhline(1, color=plots.INK, lw=1, label="workers pay above this line")
        plots.log_y(axes)
    plots.legend(figure)

    machines = len({worker.host for worker in data.run.workers})
    hosts = "that share one machine" if machines == 1 else f"on {machines} machines"
    ours = " and ".join(f"{in_bytes(speed)}/s over {c.upper()}" for c, speed in speeds.items())
    caption = (
        f"CC in 16 processes with the tuned back end and no slowing, on "
        f"{max(remote.by('workers'))} workers {hosts}. By the model, eight machines beat one "
        f"thread only if it does less than {', or '.join(break_even)}. Here it does {ours}."
    )
    basis = (Basis.MEASURED, Basis.MODELLED)
    return Plot("today", "Today: where distribution stops paying", caption, basis, figure)

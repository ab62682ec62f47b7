"""The tuned back end at full speed: where distribution stops paying."""

from functools import cache

from ....common.platform.status_line import in_bytes
from ...lab import (
    Basis,
    Data,
    Plot,
    speedup,
)
from ...profiles import Profile, rate_text
from ...report import plots
from ...simulation import Job, predict
from .network import RATES
from .timing import (
    CIPHERS,
    TODAY_BYTES,
    TODAY_THREAD,
    TODAY_WORKERS,
    WORKERS,
)

_SPEEDS = [10 ** (5 + step / 2) for step in range(11)]
_LONG_BYTES = 16 * 10**6


@cache
def _eight_machines(speed: float, rate: int) -> float:
    """Their bytes a second over a long message, if one thread does `speed`."""
    job = Job(size_bytes=_LONG_BYTES, workers=WORKERS, mode="cc")
    return _LONG_BYTES / predict(job, Profile("today", link=rate), speed, tcp=False).seconds


def _break_even(rate: int) -> float:
    """The speed at which eight machines do just what one thread would."""
    speed = rate / 8
    for _ in range(3):
        speed = _eight_machines(speed, rate)
    return speed


def plot(data: Data) -> Plot:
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
    measured.set(title=f"Timed, {data.run.conditions.network}", xlabel="message")
    measured.set(ylabel="workers' speed-up over one local thread")

    break_even = []
    for rate, colour in zip(RATES, plots.COLOURS[1:], strict=False):
        curve = {speed: _eight_machines(speed, rate) / speed for speed in _SPEEDS}
        plots.model(modelled, curve, f"at {rate_text(rate)}", color=colour)
        break_even.append(f"{in_bytes(_break_even(rate))}/s at {rate_text(rate)}")
    plots.log_x(modelled, _SPEEDS[::2], [in_bytes(speed) for speed in _SPEEDS[::2]])
    modelled.set(
        title=f"Modelled, eight machines and {in_bytes(_LONG_BYTES)}",
        xlabel="what one thread encrypts in a second",
    )
    for axes in measured, modelled:
        axes.axhline(1, color=plots.INK, lw=1, label="workers pay above this line")
        plots.log_scale(axes)
    plots.legend(figure)

    machines = data.run.machines
    hosts = "that share one machine" if machines == 1 else f"on {machines} machines"
    ours = " and ".join(f"{in_bytes(speed)}/s over {c.upper()}" for c, speed in speeds.items())
    caption = (
        f"CC in 16 processes with the tuned back end and no slowing, on "
        f"{max(remote.by('workers'))} workers {hosts}. By the simulation, eight machines beat one "
        f"thread only if it does less than {', or '.join(break_even)}. Here it does {ours}."
    )
    basis = tuple(dict.fromkeys((Basis.MEASURED, *remote.basis, Basis.MODELLED)))
    return Plot("today", "Today: where distribution stops paying", caption, basis, figure)

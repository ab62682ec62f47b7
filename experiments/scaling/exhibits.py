"""The plots and tables."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator

from ...common.platform.status_line import in_bytes
from ..lab import Basis, Data, Estimate, Missing, Plot, Samples, Table, speedup
from ..report import plots
from . import model
from .model import Model
from .timing import ALONE, FILE_STORED, FILE_STREAMED, SIZES, STORED, STRONG, WEAK

PROJECTED = 64, 1000
LARGE = 100 * 10**9

_STREAMING, _SHARED = "through the coordinator", "on shared storage"
_COLOURS = {_STREAMING: plots.COLOURS[0], _SHARED: plots.COLOURS[2]}


def scaling(data: Data) -> Plot:
    figure, (strong, weak, efficiency) = plots.panels(3)
    fixed, growing = (data.samples.where(series=series) for series in (STRONG, WEAK))
    counts, size = list(fixed.by("hosts")), _size(fixed)
    plots.model(strong, {n: n for n in counts}, "ideal", ls=":")
    efficiency.axhline(100, color=plots.GREY, ls=":", lw=1.2)
    for route, samples in _routes(data).items():
        gains = _gains(samples)
        plots.curve(strong, gains, route, color=_COLOURS[route])
        plots.curve(efficiency, _efficiencies(gains), route, 100, color=_COLOURS[route])
    for route, fitted in _models(data).items():
        one = _routes(data)[route].where(hosts=1).median().value
        line = {n: one / fitted.seconds(size, n) for n in counts}
        plots.model(strong, line, f"{route}, modelled", color=_COLOURS[route])
    style = {"label": f"weak, {_STREAMING}", "color": plots.COLOURS[1]}
    plots.curve(weak, growing.medians("hosts"), scale=1e3, **style)
    plots.curve(efficiency, _gains(growing), scale=100, **style)

    each = in_bytes(_size(growing.where(hosts=1)))
    strong.set(title=f"Strong: {in_bytes(size)} in all", ylabel="speed-up over one worker")
    weak.set(title=f"Weak: {each} for each worker", ylabel="milliseconds")
    efficiency.set(title="Efficiency", ylabel="per cent of ideal")
    for axes in strong, weak, efficiency:
        axes.set(xlabel="workers", xticks=counts, ylim=(0, None))
    plots.legend(figure, 3)
    caption = f"{_workload_text(fixed)}, {_machines(data, fixed)}."
    return Plot("scaling", "From one worker to all", caption, _and_modelled(fixed), figure)


def by_workers(data: Data) -> Table:
    fixed, weak = data.samples.where(series=STRONG), _gains(data.samples.where(series=WEAK))
    rows = []
    for route, samples in _routes(data).items():
        efficiencies = _efficiencies(gains := _gains(samples))
        for hosts, group in samples.by("hosts").items():
            cells = [str(hosts), route, _rate(group), f"{gains[hosts]:.2f}"]
            weak_efficiency = (
                f"{weak[hosts].value:.0%}" if route == _STREAMING and hosts in weak else ""
            )
            rows.append([*cells, f"{efficiencies[hosts].value:.0%}", weak_efficiency])
    header = ["workers", "data", "MB/s", "speed-up", "strong efficiency", "weak efficiency"]
    caption = f"One machine, with no link to cross, does {in_bytes(model.speed_alone(data))}/s."
    return Table("The same in figures", caption, fixed.basis, header, rows)


def break_even(data: Data) -> Plot:
    figure, (by_size, by_speed) = plots.panels(2)
    fixed, models, alone = data.samples.where(series=STRONG), _models(data), model.speed_alone(data)
    hosts = max(fixed.by("hosts"))
    local = data.samples.where(series=ALONE).by("size_bytes")
    remote = Samples([*data.samples.where(series=SIZES), *fixed.where(hosts=hosts)]).by(
        "size_bytes"
    )
    gains = {size: speedup(local[size], remote[size]) for size in local if size in remote}
    plots.curve(by_size, gains, _STREAMING, ls="none", markersize=6, zorder=4)
    by_size.axhline(1, color=plots.INK, lw=1)
    by_speed.axhline(alone, color=plots.INK, lw=1, label="one machine, as timed")

    verdicts = []
    for route, fitted in models.items():
        style = {"label": f"{route}, modelled", "color": _COLOURS[route]}
        times = {size: fitted.seconds(size, hosts) for size in local}
        plots.model(by_size, {s: local[s].median().value / times[s] for s in local}, **style)
        speeds = {s: fitted.break_even_speed(s, hosts) for s in np.geomspace(1e3, 1e9, 37)}
        plots.model(by_speed, {size: speed for size, speed in speeds.items() if speed}, **style)
        verdicts.append(f"{route.capitalize()}, {_verdict(fitted, hosts, alone)}.")

    plots.log_x(by_size, list(local), [in_bytes(size) for size in local])
    plots.log_x(by_speed, ticks := [1e3, 1e5, 1e7, 1e9], [in_bytes(tick) for tick in ticks])
    by_size.set(title=f"{hosts} workers against one machine", ylabel="times as fast")
    by_speed.set(title="The cluster wins below the dashed line", ylabel="speed of one machine")
    for axes in by_size, by_speed:
        plots.log_y(axes)
        axes.set(xlabel="message")
    by_size.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    by_speed.yaxis.set_major_formatter(FuncFormatter(lambda speed, _: f"{in_bytes(speed)}/s"))
    plots.legend(figure, 4)
    caption = " ".join([f"One machine does {in_bytes(alone)}/s.", *verdicts])
    title = "When a cluster beats one machine"
    return Plot("break-even", title, caption, _and_modelled(fixed), figure)


def constants(data: Data) -> Table:
    columns: dict[str, Callable[[Model], str]] = {
        "one core": lambda it: f"{in_bytes(it.speed)}/s",
        "f": lambda it: f"{it.fill:.2f}",
        "a, ms per MB": lambda it: f"{it.per_byte * 1e9:.2f}",
        "b, ms": lambda it: f"{it.per_task * 1e3:.3f}",
        "median error": lambda it: f"{it.error:.0%}",
    }
    link, models = model.streaming(data).link, _models(data)
    rows = [[route, *(cell(it) for cell in columns.values())] for route, it in models.items()]
    caption = (
        f"{model.FORMULA}. The stages are sending, computing and receiving, and a round is a task "
        "for each busy core. "
        f"Probes of the coordinator's link gave {link.round_trip * 1e3:.2f} ms, "
        f"{in_bytes(link.up / 8)}/s up and {in_bytes(link.down / 8)}/s down. Compute is what the "
        "workers reported. Only f, a and b are fitted."
    )
    return Table("The cost model", caption, (Basis.MODELLED,), ["data", *columns], rows)


def projection(data: Data) -> Table:
    fixed, alone = data.samples.where(series=STRONG), model.speed_alone(data)
    counts, rows = sorted({max(fixed.by("hosts")), *PROJECTED}), []
    for route, fitted in (_models(data) or {_STREAMING: model.streaming(data)}).items():
        if next(iter(fixed)).case.mode == "cc":
            fitted = replace(fitted, lanes=None)
        for size in _size(fixed), LARGE:
            speeds = [size / fitted.seconds(size, hosts) for hosts in counts]
            cells = [f"{in_bytes(speed)}/s\n{speed / alone:.3g} × one machine" for speed in speeds]
            rows.append([in_bytes(size), route, *cells])
    caption = (
        "Nothing here was run. The model assumes more workers like these, the same link at the "
        "coordinator, and storage that grows with the workers, as one NFS server does not. One CC "
        "message has 16 chains at most, so a CC job is taken as many messages, as in a file."
    )
    header = ["job", "data", *(f"{hosts:,} workers" for hosts in counts)]
    return Table("Projected to 64 and 1,000 workers", caption, (Basis.MODELLED,), header, rows)


def files(data: Data) -> Table:
    if FILE_STORED not in data.samples.by("series"):
        raise Missing("shared storage is timed only with --cluster FILE --shared DIR")
    streamed, stored = (data.samples.where(series=it) for it in (FILE_STREAMED, FILE_STORED))
    rows = [
        [_STREAMING, _rate(streamed), "1"],
        [_SHARED, _rate(stored), f"{speedup(streamed, stored):.1f}"],
    ]
    caption = (
        f"Encrypting a file of {in_bytes(_size(stored))} on all the workers, with "
        f"{data.run.conditions.network}. The storage itself is not shaped, and may be cached."
    )
    header = ["data", "MB/s", "times as fast"]
    return Table("Past the coordinator's link", caption, stored.basis, header, rows)


def _routes(data: Data) -> dict[str, Samples]:
    series = data.samples.by("series")
    return {r: series[s] for r, s in ((_STREAMING, STRONG), (_SHARED, STORED)) if s in series}


def _models(data: Data) -> dict[str, Model]:
    models = {}
    with suppress(Missing):
        models[_STREAMING] = model.streaming(data)
        models[_SHARED] = model.stored(data)
    return models


def _gains(samples: Samples) -> dict[int, Estimate]:
    """How many times as soon as one worker each number of workers finishes."""
    one = samples.where(hosts=1)
    gains = {hosts: speedup(one, group) for hosts, group in samples.by("hosts").items()}
    return gains | {1: Estimate(1, 1, 1)}


def _efficiencies(gains: dict[int, Estimate]) -> dict[int, Estimate]:
    return {n: Estimate(it.value / n, it.low / n, it.high / n) for n, it in gains.items()}


def _verdict(fitted: Model, hosts: int, alone: float) -> str:
    size, speed = fitted.break_even_size(hosts, alone), fitted.break_even_speed(LARGE, hosts)
    if speed is None:
        return "the model says that more workers cannot help this mode"
    wins = "at no size" if size is None else f"from {in_bytes(size)}"
    return (
        f"the model has {hosts} workers beat it {wins}; on large jobs they beat one of their own "
        f"kind whenever its kernel does under {in_bytes(speed)}/s"
    )


def _workload_text(samples: Samples) -> str:
    case, backends = next(iter(samples)).case, ", ".join(samples.by("backend"))
    return f"Mode {case.mode} over {case.cipher.upper()}, back end {backends}"


def _machines(data: Data, samples: Samples) -> str:
    workers = data.run.workers
    machines = len({worker.host for worker in workers})
    if Basis.EMULATED in samples.basis:
        return f"on {len(workers)} workers that are slowed to stand for separate machines"
    if machines == len(workers):
        return "at real speed, with a machine for each worker"
    return (
        f"at real speed. The {len(workers)} workers share the cores "
        f"of {'one machine' if machines == 1 else f'{machines} machines'}, so these curves and "
        "the model understate what separate machines would do"
    )


def _size(samples: Samples) -> int:
    return next(iter(samples)).case.size_bytes


def _rate(samples: Samples) -> str:
    return f"{samples.median().map(lambda seconds: _size(samples) / seconds / 1e6):,.1f}"


def _and_modelled(samples: Samples) -> tuple[Basis, ...]:
    return *samples.basis, Basis.MODELLED

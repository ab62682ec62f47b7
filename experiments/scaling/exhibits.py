"""The plots and tables."""

from contextlib import suppress

from matplotlib.ticker import LogLocator

from ...common.platform.status_line import in_bytes
from ..lab import Basis, Data, Estimate, Missing, Plot, Samples, Table, speedup
from ..profiles import rate_text
from ..report import plots
from ..report.crossover import Crossover
from ..report.quality import doubts
from .checks import MAX_ERROR, all_slowed
from .stragglers import SLOWER, Solo, bound, parts, solos
from .timing import ALONE, FILE_STORED, FILE_STREAMED, SIZES, STORED, STRONG, WEAK
from .twin import Twin

PROJECTED = 64, 1000
LARGE = 100 * 10**6
"""A longer job would take the simulator several seconds, each time the report is drawn."""

_STREAMING, _SHARED = "through the coordinator", "on shared storage"
_COLOURS = {_STREAMING: plots.COLOURS[0], _SHARED: plots.COLOURS[2]}


def headline(data: Data) -> str:
    fixed, workers = data.samples.where(series=STRONG), _solos(data)
    hosts, samples = max(fixed.by("hosts").items())
    said = [f"A straggler: {it}." for it in workers if it.straggles]
    if hosts > 1:
        gain = f"{hosts} workers are {_gains(fixed)[hosts]:.2f} times as fast as one"
        limit = f" (bound: {bound(samples, workers[:hosts])})" if workers else ""
        said.insert(0, f"On {in_bytes(fixed.size)}, {gain}{limit}.")
    return "\n".join([*doubts(data), *said, _break_even_text(data)])


def scaling(data: Data) -> Plot:
    figure, (strong, weak, efficiency) = plots.panels(3)
    fixed, growing = (data.samples.where(series=series) for series in (STRONG, WEAK))
    counts, size = list(fixed.by("hosts")), fixed.size
    plots.model(strong, {n: n for n in counts}, "ideal", ls=":")
    efficiency.axhline(100, color=plots.GREY, ls=":", lw=1.2)
    for route, samples in _routes(data).items():
        gains = _gains(samples)
        plots.curve(strong, gains, route, color=_COLOURS[route])
        plots.curve(efficiency, _efficiencies(gains), route, 100, color=_COLOURS[route])
    for route, twin in (twins := _twins(data)).items():
        one = _routes(data)[route].where(hosts=1).median().value
        line = {n: one / twin.predict(size, n).seconds for n in counts}
        plots.model(strong, line, f"{route}, modelled", color=_COLOURS[route])
    style = {"label": f"weak, {_STREAMING}", "color": plots.COLOURS[1]}
    plots.curve(weak, growing.medians("hosts"), scale=1e3, **style)
    plots.curve(efficiency, _gains(growing), scale=100, **style)

    each = in_bytes(growing.where(hosts=1).size)
    strong.set(title=f"Strong: {in_bytes(size)} in all", ylabel="speed-up over one worker")
    weak.set(title=f"Weak: {each} for each worker", ylabel="milliseconds")
    efficiency.set(title="Efficiency", ylabel="per cent of ideal")
    for axes in strong, weak, efficiency:
        axes.set(xlabel="workers", xticks=counts, ylim=(0, None))
    plots.legend(figure, 3)
    caption = f"{_workload_text(fixed)}, {_machines(data)}."
    return Plot("scaling", "From one worker to all", caption, _basis(fixed, twins), figure)


def by_workers(data: Data) -> Table:
    fixed, weak = data.samples.where(series=STRONG), _gains(data.samples.where(series=WEAK))
    rows, workers = [], _solos(data)
    for route, samples in _routes(data).items():
        efficiencies = _efficiencies(gains := _gains(samples))
        for hosts, group in samples.by("hosts").items():
            cells = [str(hosts), route, _rate(group), f"{gains[hosts]:.2f}"]
            cells.append(f"{efficiencies[hosts].value:.0%}")
            cells.append(
                f"{weak[hosts].value:.0%}" if route == _STREAMING and hosts in weak else ""
            )
            if workers:
                cells += [*_parts(group), bound(group, workers[:hosts])]
            rows.append(cells)
    header = ["workers", "data", "MB/s", "speed-up", "strong efficiency", "weak efficiency"]
    caption = f"One machine, with no link to cross, does {in_bytes(_speed_alone(data))}/s."
    if workers:
        header += [*plots.PARTS, "bound"]
        caption += " The time is split along the worker that finished last."
    return Table("Scaling in figures", caption, fixed.basis, header, rows)


def each_worker(data: Data) -> Table:
    workers = solos(data)
    rows = [
        [it.name, _rate(it.samples), *_parts(it.samples), f"{it.slowness:.2f}"] for it in workers
    ]
    header = ["worker", "MB/s", *plots.PARTS, "times as long"]
    caption = (
        f"{in_bytes(workers[0].samples.size)} on each worker alone, against the middle one. "
        f"A straggler takes over {SLOWER} times as long, and is marked."
    )
    marked = frozenset((row, len(header) - 1) for row, it in enumerate(workers) if it.straggles)
    return Table("Each worker", caption, workers[0].samples.basis, header, rows, marked)


def break_even(data: Data) -> Plot:
    figure, (axes,) = plots.panels(1)
    fixed, twins = data.samples.where(series=STRONG), _twins(data)
    hosts, local = max(fixed.by("hosts")), data.samples.where(series=ALONE).medians("size_bytes")
    plots.curve(axes, _against_one_machine(data), _STREAMING, ls="none", markersize=6, zorder=4)
    axes.axhline(1, color=plots.INK, lw=1)
    for route, twin in twins.items():
        line = {size: it.value / twin.predict(size, hosts).seconds for size, it in local.items()}
        plots.model(axes, line, f"{route}, modelled", color=_COLOURS[route])
    plots.log_x(axes, list(local), [in_bytes(size) for size in local])
    plots.log_y(axes)
    axes.set(title=f"{hosts} workers against one machine", xlabel="message", ylabel="times as fast")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    plots.legend(figure, 4)
    caption = f"One machine does {in_bytes(_speed_alone(data))}/s. {_break_even_text(data)}"
    title = "When a cluster beats one machine"
    return Plot("break-even", title, caption, _basis(fixed, twins), figure)


def projection(data: Data) -> Table:
    fixed, alone = data.samples.where(series=STRONG), _speed_alone(data)
    if not (twins := _twins(data)):
        error = Twin.of(data).error(data)
        raise Missing(f"nothing is projected, as the simulator misses this cluster by {error:.0%}")
    counts, rows = sorted({max(fixed.by("hosts")), *PROJECTED}), []
    for route, twin in twins.items():
        cells = []
        for hosts in counts:
            found = twin.as_file().predict(LARGE, hosts)
            speed = LARGE / found.seconds
            cells.append(f"{in_bytes(speed)}/s\n{speed / alone:.3g} × one machine; {found.bound}")
        rows.append([in_bytes(LARGE), route, *cells])
    caption = (
        "Nothing here was run. The simulator assumes more workers like these, the same link at the "
        "coordinator, and storage that grows with the workers, as one NFS server does not. One CC "
        "message has 16 chains at most, so a CC job is taken as a file. Each cell names its bound."
    )
    header = ["job", "data", *(f"{hosts:,} workers" for hosts in counts)]
    return Table("Projected to 64 and 1,000 workers", caption, (Basis.MODELLED,), header, rows)


def as_profile(data: Data) -> Table:
    profile = Twin.of(data).profile
    links = [f'"{rate_text(rate)}"' for rate in profile.worker_link]
    settings = {
        "kernel_speed": f'"{in_bytes(profile.kernel_speed or 0)}/s"',
        "cpu_share": f"[{', '.join(f'{share:.3g}' for share in profile.cpu_share)}]",
        "link": profile.link and f'"{rate_text(profile.link)}"',
        "worker_link": links and f"[{', '.join(links)}]",
        "latency": f'"{profile.latency * 1e3:.3g} ms"',
    }
    caption = (
        "Save these lines in a file, and `counterchain simulate --profile FILE` takes any job."
    )
    rows = [[f"{name} = {value}"] for name, value in settings.items() if value]
    return Table("This cluster as a profile", caption, (Basis.MODELLED,), ["setting"], rows)


def files(data: Data) -> Table:
    if FILE_STORED not in data.samples.by("series"):
        raise Missing("shared storage is timed only with --cluster FILE --shared DIR")
    streamed, stored = (data.samples.where(series=it) for it in (FILE_STREAMED, FILE_STORED))
    rows = [
        [_STREAMING, _rate(streamed), "1"],
        [_SHARED, _rate(stored), f"{speedup(streamed, stored):.1f}"],
    ]
    caption = (
        f"Encrypting a file of {in_bytes(stored.size)} on all the workers, with "
        f"{data.run.conditions.network}. The storage itself is not shaped, and may be cached."
    )
    header = ["data", "MB/s", "times as fast"]
    return Table("Past the coordinator's link", caption, stored.basis, header, rows)


def _routes(data: Data) -> dict[str, Samples]:
    series = data.samples.by("series")
    return {r: series[s] for r, s in ((_STREAMING, STRONG), (_SHARED, STORED)) if s in series}


def _twins(data: Data) -> dict[str, Twin]:
    """Only those that predict what was measured."""
    twins = {}
    for route in _routes(data):
        with suppress(Missing):
            if (twin := Twin.of(data, shared=route == _SHARED)).error(data) <= MAX_ERROR:
                twins[route] = twin
    return twins


def _solos(data: Data) -> list[Solo]:
    """Results of the first release have none, and did not split a job's time."""
    with suppress(Missing):
        return solos(data)
    return []


def _speed_alone(data: Data) -> float:
    """Bytes a second on one machine, at the largest size."""
    return max(data.samples.where(series=ALONE).by("size_bytes").items())[1].rate().value


def _against_one_machine(data: Data) -> dict[int, Estimate]:
    """How many times as fast the whole cluster is, at each size."""
    local = data.samples.where(series=ALONE).by("size_bytes")
    widest = max(data.samples.where(series=STRONG).by("hosts").items())[1]
    remote = Samples([*data.samples.where(series=SIZES), *widest]).by("size_bytes")
    return {size: speedup(local[size], remote[size]) for size in local if size in remote}


def _break_even_text(data: Data) -> str:
    gains = {round(float(f"{size:.3g}")): it for size, it in _against_one_machine(data).items()}
    said = Crossover.of_speedups(gains).sentence("the cluster", "one machine")
    return f"{said[0].upper()}{said[1:]}."


def _gains(samples: Samples) -> dict[int, Estimate]:
    """How many times as soon as one worker each number of workers finishes."""
    one = samples.where(hosts=1)
    gains = {hosts: speedup(one, group) for hosts, group in samples.by("hosts").items()}
    return gains | {1: Estimate(1, 1, 1)}


def _efficiencies(gains: dict[int, Estimate]) -> dict[int, Estimate]:
    return {n: Estimate(it.value / n, it.low / n, it.high / n) for n, it in gains.items()}


def _workload_text(samples: Samples) -> str:
    case, backends = next(iter(samples)).case, ", ".join(samples.by("backend"))
    return f"Mode {case.mode} over {case.cipher.upper()}, back end {backends}"


def _machines(data: Data) -> str:
    workers = data.run.workers
    machines = len({worker.host for worker in workers})
    if all_slowed(data):
        return f"on {len(workers)} workers that are slowed to stand for separate machines"
    if machines == len(workers):
        return "at real speed, with a machine for each worker"
    return (
        f"at real speed. The {len(workers)} workers share the cores "
        f"of {'one machine' if machines == 1 else f'{machines} machines'}, so these curves "
        "understate what separate machines would do"
    )


def _parts(samples: Samples) -> list[str]:
    return [f"{share:.0%}" for share in parts(samples).values()]


def _rate(samples: Samples) -> str:
    return f"{samples.rate() * 1e-6:,.1f}"


def _basis(samples: Samples, twins: dict[str, Twin]) -> tuple[Basis, ...]:
    return (*samples.basis, Basis.MODELLED) if twins else samples.basis

"""A scaling run in figures and in words."""

from contextlib import suppress

from ...common.platform.status_line import in_bytes
from ..lab import Basis, Data, Missing, Samples, Table, speedup
from ..profiles import rate_text
from ..report import plots
from ..report.quality import doubts
from .analysis import (
    SHARED,
    STREAMING,
    break_even_text,
    by_route,
    efficiencies_of,
    speed_alone,
    speedups,
    trusted_models,
)
from .model import ClusterModel
from .stragglers import SLOWER, WorkerAlone, bound, each_alone, parts
from .timing import FILE_STORED, FILE_STREAMED, STRONG, WEAK

PROJECTED = 64, 1000
LARGE = 100 * 10**6
"""A longer job would take the simulator several seconds, each time the report is drawn."""


def headline(data: Data) -> str:
    fixed, workers = data.samples.where(series=STRONG), _each_alone(data)
    hosts, samples = max(fixed.by("hosts").items())
    said = [f"A straggler: {it}." for it in workers if it.straggles]
    if hosts > 1:
        gain = f"{hosts} workers are {speedups(fixed)[hosts]:.2f} times as fast as one"
        limit = f" (bound: {bound(samples, workers[:hosts])})" if workers else ""
        said.insert(0, f"On {in_bytes(fixed.size)}, {gain}{limit}.")
    return "\n".join([*doubts(data), *said, break_even_text(data)])


def by_workers(data: Data) -> Table:
    fixed, weak = data.samples.where(series=STRONG), speedups(data.samples.where(series=WEAK))
    rows, workers = [], _each_alone(data)
    for route, samples in by_route(data).items():
        efficiencies = efficiencies_of(gains := speedups(samples))
        for hosts, group in samples.by("hosts").items():
            cells = [str(hosts), route, _rate(group), f"{gains[hosts]:.2f}"]
            cells.append(f"{efficiencies[hosts].value:.0%}")
            cells.append(f"{weak[hosts].value:.0%}" if route == STREAMING and hosts in weak else "")
            if workers:
                cells += [*_parts(group), bound(group, workers[:hosts])]
            rows.append(cells)
    header = ["workers", "data", "MB/s", "speed-up", "strong efficiency", "weak efficiency"]
    caption = f"One machine, with no link to cross, does {in_bytes(speed_alone(data))}/s."
    if workers:
        header += [*plots.PARTS, "bound"]
        caption += " The time is split along the worker that finished last."
    return Table("Scaling in figures", caption, fixed.basis, header, rows)


def each_worker(data: Data) -> Table:
    workers = each_alone(data)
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


def projection(data: Data) -> Table:
    fixed, alone = data.samples.where(series=STRONG), speed_alone(data)
    if not (models := trusted_models(data)):
        error = ClusterModel.of(data).error(data)
        raise Missing(f"nothing is projected, as the simulator misses this cluster by {error:.0%}")
    counts, rows = sorted({max(fixed.by("hosts")), *PROJECTED}), []
    for route, model in models.items():
        cells = []
        for hosts in counts:
            found = model.as_file().predict(LARGE, hosts)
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
    profile = ClusterModel.of(data).profile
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
        [STREAMING, _rate(streamed), "1"],
        [SHARED, _rate(stored), f"{speedup(streamed, stored):.1f}"],
    ]
    caption = (
        f"Encrypting a file of {in_bytes(stored.size)} on all the workers, with "
        f"{data.run.conditions.network}. The storage itself is not shaped, and may be cached."
    )
    header = ["data", "MB/s", "times as fast"]
    return Table("Past the coordinator's link", caption, stored.basis, header, rows)


def _each_alone(data: Data) -> list[WorkerAlone]:
    """Results of the first release have none, and did not split a job's time."""
    with suppress(Missing):
        return each_alone(data)
    return []


def _parts(samples: Samples) -> list[str]:
    return [f"{share:.0%}" for share in parts(samples).values()]


def _rate(samples: Samples) -> str:
    return f"{samples.rate() * 1e-6:,.1f}"

"""Whether the timings can be trusted, and whether the links are well used."""

from ...common.platform.status_line import in_bytes
from ..lab import Basis, Claim, Data, Finding, Missing, Samples, all_of, speedup, within
from ..profiles import rate_text
from .model import ClusterModel
from .stopwatch import FOREIGN
from .stragglers import SLOWER, each_alone
from .timing import FILE_STORED, FILE_STREAMED, STRONG

MAX_ERROR = 0.25
_LINK_USE = 0.85
_STORAGE_GAIN = 10
_LONG_FILE = 64 * 10**6
_SLOW_LINK = 10**8


def all_slowed(data: Data) -> bool:
    case = data.samples.where(series=STRONG).case
    return max(data.run.conditions.profile.shares(case.cipher)) < 1


def own_cores(data: Data) -> Finding:
    workers, machines = data.run.workers, data.run.machines
    if all_slowed(data):
        raise Missing("the workers are slowed to stand for separate machines")
    return Finding.of(machines == len(workers), f"workers: {len(workers)}, machines: {machines}")


def undisturbed(data: Data) -> Finding:
    counts = data.samples.column(FOREIGN)
    disturbed = sum(map(bool, counts))
    return Finding.of(not disturbed, f"foreign tasks came in {disturbed} of {len(counts)} samples")


def no_straggler(data: Data) -> Finding:
    workers = each_alone(data)
    slowest = max(workers, key=lambda it: it.slowness.value)
    ours = "; ".join(str(it) for it in workers if it.straggles)
    return Finding.of(
        all_of(within(it.slowness, most=SLOWER) for it in workers),
        ours or f"the slowest takes {slowest.slowness:.2f} times as long",
        slowest.samples.basis,
    )


def model_fits(data: Data) -> Finding:
    error = ClusterModel.of(data).error(data)
    return Finding.of(error <= MAX_ERROR, f"{error:.0%}", (Basis.MODELLED,))


def link_is_filled(data: Data) -> Finding:
    streamed, rate = _on_slow_link(data, FILE_STREAMED)
    size = streamed.size
    share = streamed.median().map(lambda seconds: 8 * size / seconds / rate)
    ours = f"{share:.1%} of {rate_text(rate)}, on {in_bytes(size)}"
    if size < _LONG_FILE:
        raise Missing(f"{ours}, which is too short to judge by")
    return Finding.of(within(share, least=_LINK_USE), ours)


def storage_wins(data: Data) -> Finding:
    (streamed, _), (stored, _) = (_on_slow_link(data, it) for it in (FILE_STREAMED, FILE_STORED))
    gain = speedup(streamed, stored)
    return Finding.of(
        within(gain, least=_STORAGE_GAIN), f"{gain:.1f} times, with the storage unshaped"
    )


def _on_slow_link(data: Data, series: str) -> tuple[Samples, float]:
    """With the link's rate: the one that it was shaped to, or else what probes found."""
    if series not in data.samples.by("series"):
        raise Missing("needs --cluster FILE --shared DIR")
    links = data.run.links
    if not (rate := data.run.conditions.network.rate or (links and links.coordinator.up)):
        raise Missing("no links were measured")
    if rate > _SLOW_LINK:
        raise Missing(f"the link carries {rate_text(rate)}")
    return data.samples.where(series=series), rate


_CHECKS = tuple(
    Claim(statement, "", expected, rule, judge, own=True)
    for statement, expected, rule, judge in (
        (
            "Each worker has a machine to itself",
            "no shared cores",
            "No two workers report the same running kernel, as containers on one host do.",
            own_cores,
        ),
        (
            "No other client disturbed the timing",
            "no foreign tasks",
            "During every sample, the workers received only this run's tasks.",
            undisturbed,
        ),
        (
            "No worker is a straggler",
            f"at most {SLOWER} times as long",
            "Each worker's median time for one job on its own, over the middle worker's.",
            no_straggler,
        ),
        (
            "The simulator predicts this cluster",
            f"within {MAX_ERROR:.0%}",
            "Its median error on several workers, given each one's own speed and the links.",
            model_fits,
        ),
        (
            "Streaming fills a slow link",
            f"{_LINK_USE:.0%} or more",
            "A file's bits over its median time, for 64 MB or more on 100 Mb/s or less.",
            link_is_filled,
        ),
        (
            "Shared storage gets past that link",
            f"{_STORAGE_GAIN} times or more",
            "The same file's median time through the coordinator, over that on shared storage.",
            storage_wins,
        ),
    )
)
_UNDISTURBED = [check for check in _CHECKS if check.judge is undisturbed]
CHECKS = [
    it if it.judge in (own_cores, undisturbed) else it._replace(rests_on=_UNDISTURBED)
    for it in _CHECKS
]

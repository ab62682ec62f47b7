"""The jobs that are timed. Each series answers one question."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

from ....common.platform.affinity import separate_cores
from ...lab import Basis, Case, Data, Estimate, Lab, Missing, Observation, Span, Trial, speedup
from ...lab.real_cores import RealCores
from ...lab.statistics import MIN_SAMPLES

CIPHERS = ("des", "aes")
PROCESSES = (1, 2, 4, 8)
WORKERS = max(PROCESSES)
KB = 1000

MAIN = "main"
"""Figs. 4 to 6: process j on worker j."""
BEYOND = "beyond"
"""What the paper does not time: 16 processes, decryption and CCM."""
FIXED_COST = "fixed-cost"
"""Jobs so small that only their messages take time, for the simulation's overheads."""
REAL_CORES = "real-cores"
"""Worker processes with a real core each, to compare the emulator with."""
TODAY_THREAD, TODAY_WORKERS = "today-thread", "today-workers"
"""The tuned back end at full speed: on one thread of the coordinator, and on the workers."""

# Each series has sizes of its own, so that grouping samples.csv by size cannot mix them.
HEADLINE_BYTES = 800 * KB
BEYOND_BYTES = 160 * KB
REAL_CORES_BYTES = {"des": 10_000 * KB, "aes": 20_000 * KB}
TODAY_BYTES = (4 * KB, 32 * KB, 256 * KB, 2000 * KB)
FIXED_COST_BYTES = KB

_QUICK_REPEATS = {1: 3, 2: 4, 4: 6, 8: 8}
"""Jobs on more workers are both noisier and shorter. Cases behind a verdict get more."""


def trials(lab: Lab) -> Iterator[Trial]:
    yield from _figures(lab)
    yield from _beyond(lab)
    yield from _fixed_cost(lab)
    yield from _real_cores(lab)
    yield from _today(lab)


def require_workers(data: Data, count: int) -> None:
    if (had := data.run.conditions.workers) < count:
        raise Missing(f"it needs more workers than this run's {had}")


def gain(data: Data, cipher: str, size: int, processes: int) -> Estimate:
    """CC's speed-up over CBC."""
    require_workers(data, processes)
    samples = data.samples.where(series=MAIN, cipher=cipher, size_bytes=size)
    return speedup(samples.where(mode="cbc"), samples.where(mode="cc", processes=processes))


def percent_saved(speedup: float) -> float:
    """The paper's "improvement"."""
    return 100 * (1 - 1 / speedup)


def _on_workers(lab: Lab, case: Case, repeats: int) -> Trial:
    workers = min(case.processes, WORKERS)
    measure = partial(lab.time_raw, case, workers=workers)
    # A slowed worker warms itself up, by running each task several times.
    return Trial(case, repeats, measure, workers, warm_up=not lab.profile.slows(case.cipher))


def _figures(lab: Lab) -> Iterator[Trial]:
    sizes = (200, 800) if lab.quick else (100, 200, 800, 1000)
    jobs = [("cbc", 1), *product(("cc", "ctr"), PROCESSES)]
    quoted_in_fig_4 = product([("cbc", 1), ("cc", 2)], [600])
    for cipher, ((mode, processes), size) in product(
        CIPHERS, [*product(jobs, sizes), *quoted_in_fig_4]
    ):
        case = Case(cipher=cipher, mode=mode, processes=processes, size_bytes=size * KB)
        in_fig_5 = mode != "ctr" and size != 600
        quick = max(_QUICK_REPEATS[processes], MIN_SAMPLES * in_fig_5)
        if mode == "ctr" and size == 800:  # These take long, and decide little.
            quick = max(2, quick // 2)
        yield _on_workers(lab, case, quick if lab.quick else 50)


def _beyond(lab: Lab) -> Iterator[Trial]:
    jobs = [*product(("cbc", "ctr", "ccm", "cc"), PROCESSES), ("cc", 16)]
    for direction, (mode, processes) in product(("encrypt", "decrypt"), jobs):
        if (direction, mode) == ("encrypt", "cbc") and processes > 1:
            continue
        case = Case(
            series=BEYOND,
            mode=mode,
            direction=direction,
            processes=processes,
            size_bytes=BEYOND_BYTES,
        )
        in_a_claim = mode != "ctr" and (direction, processes) == ("encrypt", 2)
        yield _on_workers(lab, case, max(2, MIN_SAMPLES * in_a_claim) if lab.quick else 10)


def _fixed_cost(lab: Lab) -> Iterator[Trial]:
    for processes in PROCESSES:
        case = Case(series=FIXED_COST, mode="cc", processes=processes, size_bytes=FIXED_COST_BYTES)
        yield _on_workers(lab, case, 15 if lab.quick else 50)


def _real_cores(lab: Lab) -> Iterator[Trial]:
    if not (lab.workers and lab.profile.slows("aes") and separate_cores()[1:]):
        return
    cores = RealCores(lab)
    for cipher, (mode, processes) in product(CIPHERS, [("cbc", 1), ("cc", 2)]):
        case = Case(
            series=REAL_CORES,
            cipher=cipher,
            mode=mode,
            processes=processes,
            size_bytes=REAL_CORES_BYTES[cipher],
        )
        yield Trial(case, 6 if lab.quick else 50, partial(cores.time_raw, case))


def _today(lab: Lab) -> Iterator[Trial]:
    places = {TODAY_THREAD: 0, TODAY_WORKERS: min(lab.workers, WORKERS) or 1}
    for cipher, size, (series, workers) in product(CIPHERS, TODAY_BYTES, places.items()):
        case = Case(series=series, cipher=cipher, mode="cc", processes=16, size_bytes=size)
        fast = lab.profile.at_full_speed()
        measure = partial(lab.time_raw, case, workers=workers, profile=fast, backend=None)
        yield Trial(case, 6 if lab.quick else 30, measure, workers)


@dataclass(frozen=True)
class Timeline:
    processes: int
    seconds: float
    basis: Basis
    spans: tuple[Span, ...]


def _timeline(lab: Lab) -> Timeline:
    """The middle one of three jobs."""
    workers = max(count for count in PROCESSES if count <= len(lab.pool.up))
    case = Case(mode="cc", processes=workers, size_bytes=HEADLINE_BYTES)
    timings = [lab.time_raw(case, workers=workers) for _ in range(3)]
    middle = sorted(timings, key=lambda timing: timing.seconds)[1]
    return Timeline(workers, middle.seconds, middle.basis, middle.spans)


TIMELINE = Observation("timeline", Timeline, _timeline, workers=1)

"""The jobs that are timed. Each series answers one question."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...common.modes.base import MAX_PROCESSES
from ..lab import Case, Lab, Trial
from ..lab.statistics import MIN_SAMPLES
from .operations import Operations
from .stopwatch import Stopwatch
from .workload import LARGEST, cipher_of, message_size

STRONG = "strong"
"""One message, on more and more workers."""
WEAK = "weak"
"""A message that grows with the workers."""
SIZES = "sizes"
"""Smaller messages on all the workers, to compare with `ALONE`."""
ALONE = "alone"
"""One machine, and no link."""
STORED = "stored"
"""As `STRONG`, with workers that read and write shared storage themselves."""
FILE_STREAMED, FILE_STORED = "file-streamed", "file-stored"
"""`counterchain encrypt` on all the workers, without and with `--shared`."""


def alone_on(worker: int) -> str:
    """The series in which this worker has a message to itself."""
    return f"worker-{worker + 1}"


@dataclass(frozen=True, kw_only=True)
class ScalingCase(Case):
    processes: int = MAX_PROCESSES
    hosts: int
    """How many workers the job may use."""


def host_counts(workers: int, quick: bool) -> list[int]:
    if workers <= 8 and not quick:
        return list(range(1, workers + 1))
    return sorted({workers, *(1 << power for power in range(workers.bit_length()))})


def trials(lab: Lab) -> Iterator[Trial]:
    if not lab.workers:
        return
    mode, cipher, size = lab.options["mode"], cipher_of(lab.options), message_size(lab)
    operations, stopwatch = Operations(lab), Stopwatch(lab, cipher)
    counts = host_counts(lab.workers, lab.quick)
    repeats = 3 if lab.quick else 6

    def case(series: str, hosts: int, size: int) -> ScalingCase:
        size -= size % 16  # Whole blocks suit every mode.
        return ScalingCase(series=series, mode=mode, cipher=cipher, hosts=hosts, size_bytes=size)

    def streamed(case: ScalingCase) -> Trial:
        measure = partial(stopwatch.on_hosts, operations.in_memory(case), case.hosts)
        return Trial(case, repeats, measure, case.hosts)

    each = min(size // 8, LARGEST // lab.workers)
    for hosts in counts:
        yield streamed(case(STRONG, hosts, size))
        yield streamed(case(WEAK, hosts, hosts * each))
    for worker in range(lab.workers):
        own = case(alone_on(worker), 1, size // 4)
        measure = partial(stopwatch.on_worker, operations.in_memory(own), worker)
        yield Trial(own, MIN_SAMPLES, measure, lab.workers)
    for part in (size // 8**power for power in range(4)):
        if part < size:
            yield streamed(case(SIZES, lab.workers, part))
        alone = case(ALONE, 0, part)
        yield Trial(
            alone, repeats, partial(stopwatch.alone, operations.in_memory(alone)), workers=1
        )

    if lab.config.shared is None:
        return
    for hosts in counts:
        stored = case(STORED, hosts, size)
        measure = partial(stopwatch.on_hosts, operations.on_storage(stored), hosts, shared=True)
        yield Trial(stored, repeats, measure, hosts)
    for series, shared in (FILE_STREAMED, False), (FILE_STORED, True):
        file = ScalingCase(
            series=series, mode="cc", hosts=lab.workers, size_bytes=min(4 * size, LARGEST)
        )
        measure = partial(
            stopwatch.on_hosts, operations.encrypt_file(file), lab.workers, shared=shared
        )
        yield Trial(file, repeats, measure, lab.workers)

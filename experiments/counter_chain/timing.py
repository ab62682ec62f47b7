"""The jobs that are timed. Each series answers one question."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from ..lab import Case, Lab, Trial

CIPHERS = ("des", "aes")
PROCESSES = (1, 2, 4, 8)
KB = 1000

MAIN = "main"
"""Figs. 4 to 6: process j on worker j."""
BEYOND = "beyond"
"""What the paper does not time: 16 processes, decryption and CCM."""
REAL_CORES = "real-cores"
"""Threads of this process at full speed, to hold the emulator against."""
TODAY = "today"
"""The tuned back end at full speed, on workers and on one thread of the coordinator."""

HEADLINE_BYTES = 800 * KB
BEYOND_BYTES = 400 * KB
REAL_CORES_BYTES = 4000 * KB
TODAY_BYTES = (4 << 10, 32 << 10, 256 << 10, 2 << 20)
TODAY_PLACES = (("thread", 0), ("workers", 8))


def trials(lab: Lab) -> Iterator[Trial]:
    yield from _figures(lab)


def _on_workers(lab: Lab, case: Case, repeats: int) -> Trial:
    workers = min(case.processes, max(PROCESSES))
    return Trial(case, repeats, partial(lab.time_raw, case, workers=workers), workers)


def _figures(lab: Lab) -> Iterator[Trial]:
    sizes = (200, 600, 800) if lab.quick else (100, 200, 400, 600, 800, 1000)
    jobs = [("cbc", 1), *product(("cc", "ctr"), PROCESSES)]
    for cipher, (mode, processes), size in product(CIPHERS, jobs, sizes):
        case = Case(cipher=cipher, mode=mode, processes=processes, size_bytes=size * KB)
        yield _on_workers(lab, case, 3 if lab.quick else 50)

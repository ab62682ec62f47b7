"""The jobs that are timed: AES-128 in ECB, as in the paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import ceil
from typing import Literal

from ....common import _native
from ...lab import Case, Lab, Option, Timing, Trial
from ...profiles import TEXTBOOK

Scheme = Literal["data", "subbytes"]
SCHEMES: dict[Scheme, str] = {"data": "data parallelism", "subbytes": "SubBytes parallelism"}
"""The paper's form on native threads: one series for each scheme."""
TUNED = "tuned"
"""The tuned form on the API's threads, at the paper's own sizes."""
CLUSTER = "cluster"
"""The paper's form, with its blocks shared among workers."""
COST = "cost"
"""One thread of each back end, masked or not."""

BYTEWISE = "masked-bytewise"
THREADS = (1, 2, 4, 6, 8)
LARGE_MB = 18.0
"""The size of the paper's tables. Its figures run from 0.5 to 9 MB."""

SIZES = Option(
    "masked-sizes",
    "The paper's form runs on a small share of each size, or on all of it, which takes hours.",
    ("scaled", "paper"),
)
_SCALE, _QUICK_SCALE = 250, 1250


@dataclass(frozen=True, kw_only=True)
class Threaded(Case):
    mode: str = "ecb"
    form: str = BYTEWISE
    """The back end that is asked for."""
    threads: int = 1
    """Or workers, on the cluster."""
    paper_mb: float = 0.0
    """The size in the paper that `size_bytes` stands for."""


def trials(lab: Lab) -> Iterator[Trial]:
    scale = 1 if lab.options[SIZES.name] == "paper" else _QUICK_SCALE if lab.quick else _SCALE
    halves = (2, 9, 18) if lab.quick else range(1, 19)
    few, many = (1, 3) if lab.quick else (3, 10)
    for megabytes, threads in product([*(half / 2 for half in halves), LARGE_MB], THREADS):
        case = partial(Threaded, threads=threads, paper_mb=megabytes)
        size, repeats = int(megabytes * 1e6), many if megabytes == LARGE_MB else few
        for scheme in SCHEMES:
            scaled = case(series=scheme, size_bytes=size // scale)
            yield Trial(scaled, repeats, partial(_on_threads, lab, scheme, scaled), warm_up=False)
        if megabytes == LARGE_MB:
            yield _through_the_api(lab, case(series=TUNED, form="masked", size_bytes=size), many)

    # Whole blocks for every count of workers, and about as long under every profile.
    size = 16 * 24 * ceil(320 * min(lab.profile.cpu_share))
    for workers in THREADS:
        yield _through_the_api(
            lab, Threaded(series=CLUSTER, threads=workers, size_bytes=size), many
        )

    for form in (_native.resolve("aes", None), TEXTBOOK, "masked", BYTEWISE):
        size = 16_000 if form == BYTEWISE else 4_000_000
        yield _through_the_api(lab, Threaded(series=COST, form=form, size_bytes=size), many)


def _through_the_api(lab: Lab, case: Threaded, repeats: int) -> Trial:
    workers, threads = (case.threads, 1) if case.series == CLUSTER else (0, case.threads)
    measure = partial(
        lab.time_raw, case, workers=workers, threads=threads, backend=case.form, no_pad=True
    )
    return Trial(case, repeats, measure, workers)


def _on_threads(lab: Lab, scheme: Scheme, case: Threaded) -> Timing:
    def job(key: bytes, _iv: bytes, message: bytes) -> bytes:
        return _native.masked_on_threads(scheme, key, message, case.threads)

    return lab.time_native(case, job, BYTEWISE, no_pad=True)

"""The jobs that are timed, each pinned to one core or to two."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Literal

from ....common import _native
from ....common.modes.ecsc import BLOCK
from ....common.platform.affinity import CAN_PIN, on_cores
from ...lab import Case, Lab, Timing, Trial
from ...profiles import TEXTBOOK

MODEL = "model"
"""The paper's form, on one thread or on its four."""
TUNED = "tuned"
"""The tuned form on the API's threads."""

Stage = Literal["keystream", "xor", "switch"]
STAGE_BLOCKS: dict[Stage, int] = {"keystream": 1_000, "xor": 1_000_000, "switch": 2_000}
"""Each stage alone is a series, timed over this many blocks."""


@dataclass(frozen=True, kw_only=True)
class Pinned(Case):
    cipher: str = "ecsc"
    mode: str = "ecsc"
    threads: int = 1
    cores: int = 1


def trials(lab: Lab) -> Iterator[Trial]:
    if not CAN_PIN:
        return
    repeats, sizes = (6, (20, 80)) if lab.quick else (20, (20, 50, 100, 200, 400))

    def pinned(case: Pinned, measure: Callable[[Lab, Pinned], Timing]) -> Trial:
        return Trial(case, repeats, partial(on_cores(case.cores)(measure), lab, case))

    for cores in (1, 2)[: lab.cores]:
        for threads, size in product((1, 4), sizes):
            case = Pinned(series=MODEL, threads=threads, cores=cores, size_bytes=size * 1000)
            yield pinned(case, _model)
        for stage, blocks in STAGE_BLOCKS.items():
            case = Pinned(series=stage, cores=cores, size_bytes=blocks * BLOCK)
            yield pinned(case, partial(_stage, stage))
        # Not pinned: the API's threads outlive a sample, and would keep its cores.
        case = Pinned(series=TUNED, threads=cores, cores=lab.cores, size_bytes=4_000_000)
        yield Trial(case, repeats, partial(lab.time_raw, case, threads=cores, backend=None))


def _model(lab: Lab, case: Pinned) -> Timing:
    if case.threads == 1:
        return lab.time_raw(case, backend=TEXTBOOK)
    return lab.time_native(case, _native.ecsc_on_four_threads, TEXTBOOK)


def _stage(stage: Stage, lab: Lab, case: Pinned) -> Timing:
    options = lab.raw_options(case)
    seconds = _native.ecsc_time_stage(stage, options["key"], options["iv"], STAGE_BLOCKS[stage])
    return Timing(seconds=seconds, backend=TEXTBOOK, compute=seconds)

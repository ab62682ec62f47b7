"""Times each case of a plan as the product would run it."""

from collections.abc import Iterator
from functools import partial

from ..lab import Lab, Trial
from .plan import Plan

THREADS = "threads"
"""The option that holds their number, in a sweep without workers."""

_LONG_JOB = 100 * 10**6
"""From this size, a cold start is lost in the job's own time."""


def trials(plan: Plan, lab: Lab) -> Iterator[Trial]:
    modes, threads = {mode.name: mode for mode in plan.modes}, int(lab.options.get(THREADS, 1))
    for case in plan.cases:
        workers = min(case.processes, lab.workers)
        measure = partial(
            lab.time_raw,
            case,
            mode=modes[case.mode],
            workers=workers,
            threads=min(case.processes, threads),
            pinned=False,
            backend=lab.profile.backend_for(case.cipher),
        )
        yield Trial(case, plan.repeats, measure, workers, warm_up=case.size_bytes < _LONG_JOB)

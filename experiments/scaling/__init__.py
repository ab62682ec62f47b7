"""How any mode scales over a cluster's workers, and what a model makes of larger clusters."""

from ..lab import Experiment
from . import checks, exhibits, stopwatch, timing, workload

EXPERIMENT = Experiment(
    name="scaling",
    title="Scaling",
    summary="One mode on 1 to N workers: strong and weak scaling, and a cost model that says when "
    "a cluster beats one machine.",
    trials=timing.trials,
    case=timing.ScalingCase,
    readings=stopwatch.READINGS,
    options=workload.OPTIONS,
    resolve_profile=workload.resolve_profile,
    claims=checks.CHECKS,
    exhibits=(
        exhibits.scaling,
        exhibits.by_workers,
        exhibits.break_even,
        exhibits.constants,
        exhibits.projection,
        exhibits.files,
    ),
)

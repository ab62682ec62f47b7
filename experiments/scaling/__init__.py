"""How any mode scales over a cluster's workers, and what the simulator makes of larger clusters."""

from ..lab import Experiment
from . import checks, exhibits, stopwatch, timing, twin, workload

EXPERIMENT = Experiment(
    name="scaling",
    title="Scaling",
    summary="One mode on 1 to N workers: strong and weak scaling, what holds them back, and when "
    "the cluster beats one machine.",
    trials=timing.trials,
    case=timing.ScalingCase,
    readings=stopwatch.READINGS,
    observations=(twin.COSTS,),
    options=workload.OPTIONS,
    resolve_profile=workload.resolve_profile,
    headline=exhibits.headline,
    claims=checks.CHECKS,
    exhibits=(
        exhibits.scaling,
        exhibits.by_workers,
        exhibits.each_worker,
        exhibits.break_even,
        exhibits.projection,
        exhibits.as_profile,
        exhibits.files,
    ),
)

"""How any mode scales over a cluster's workers, and what the simulator makes of larger clusters."""

from ..lab import Experiment
from . import checks, figures, model, stopwatch, tables, timing, workload

EXPERIMENT = Experiment(
    name="scaling",
    title="Scaling",
    summary="One mode on 1 to N workers: strong and weak scaling, what holds them back, and when "
    "the cluster beats one machine.",
    trials=timing.trials,
    case=timing.ScalingCase,
    readings=stopwatch.READINGS,
    observations=(model.COSTS,),
    options=workload.OPTIONS,
    resolve_profile=workload.resolve_profile,
    headline=tables.headline,
    claims=checks.CHECKS,
    exhibits=(
        figures.scaling,
        tables.by_workers,
        tables.each_worker,
        figures.break_even,
        tables.projection,
        tables.as_profile,
        tables.files,
    ),
)

"""The user's own choice of modes, ciphers, sizes and numbers of chains."""

from ..lab import Experiment
from . import figures, tables

EXPERIMENT = Experiment(
    name="sweep",
    title="Sweep",
    summary="Each mode, size and number of processes that was asked for, encrypted through the raw "
    "API with the ordinary scheduler. Every job's output is compared with one thread's.",
    trials=lambda _: (),  # The command puts in those of its plan.
    headline=tables.headline,
    exhibits=(figures.by_size, figures.by_processes, figures.parts, tables.medians),
)

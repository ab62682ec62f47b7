"""Every experiment, in the order of the report."""

from collections.abc import Iterable

from ..common.errors import CounterchainError
from . import scaling, sweep
from .lab import Experiment
from .papers import counter_chain, ecsc_threads, masked_aes, sector_cbc, tweakable_ofb

EXPERIMENTS: tuple[Experiment, ...] = (
    counter_chain.EXPERIMENT,
    tweakable_ofb.EXPERIMENT,
    masked_aes.EXPERIMENT,
    sector_cbc.EXPERIMENT,
    ecsc_threads.EXPERIMENT,
    scaling.EXPERIMENT,
)
REPORTED = (*EXPERIMENTS, sweep.EXPERIMENT)
"""All that a folder of results can hold. A sweep has a command of its own."""


def named(names: Iterable[str]) -> list[Experiment]:
    """The experiments with these names, where `all` stands for every one."""
    wanted = {name.lower() for name in names}
    known = [experiment.name for experiment in EXPERIMENTS]
    if sweep.EXPERIMENT.name in wanted:
        raise CounterchainError(
            "a sweep has a command of its own", "see `counterchain experiment sweep --help`"
        )
    if unknown := wanted - {"all", *known}:
        raise CounterchainError(
            f"there is no experiment {min(unknown)!r}", f"choose from {', '.join(known)}, or all"
        )
    return [experiment for experiment in EXPERIMENTS if wanted & {"all", experiment.name}]

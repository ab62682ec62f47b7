"""What both the plots and the tables are made from."""

from contextlib import suppress

from ..lab import Data, Estimate, Missing, Samples, speedup
from ..report.crossover import Crossover
from .checks import MAX_ERROR
from .model import ClusterModel
from .timing import ALONE, SIZES, STORED, STRONG

STREAMING, SHARED = "through the coordinator", "on shared storage"
"""The two routes that a job's data can take."""


def by_route(data: Data) -> dict[str, Samples]:
    series = data.samples.by("series")
    return {r: series[s] for r, s in ((STREAMING, STRONG), (SHARED, STORED)) if s in series}


def trusted_models(data: Data) -> dict[str, ClusterModel]:
    """Only those that predict what was measured."""
    models = {}
    for route in by_route(data):
        with suppress(Missing):
            if (model := ClusterModel.of(data, shared=route == SHARED)).error(data) <= MAX_ERROR:
                models[route] = model
    return models


def speed_alone(data: Data) -> float:
    """Bytes a second on one machine, at the largest size."""
    return max(data.samples.where(series=ALONE).by("size_bytes").items())[1].rate().value


def against_one_machine(data: Data) -> dict[int, Estimate]:
    """How many times as fast the whole cluster is, at each size."""
    local = data.samples.where(series=ALONE).by("size_bytes")
    widest = max(data.samples.where(series=STRONG).by("hosts").items())[1]
    remote = Samples([*data.samples.where(series=SIZES), *widest]).by("size_bytes")
    return {size: speedup(local[size], remote[size]) for size in local if size in remote}


def break_even_text(data: Data) -> str:
    gains = {round(float(f"{size:.3g}")): it for size, it in against_one_machine(data).items()}
    said = Crossover.of_speedups(gains).sentence("the cluster", "one machine")
    return f"{said[0].upper()}{said[1:]}."


def speedups(samples: Samples) -> dict[int, Estimate]:
    """For each number of workers, one worker's time over theirs."""
    one = samples.where(hosts=1)
    gains = {hosts: speedup(one, group) for hosts, group in samples.by("hosts").items()}
    return gains | {1: Estimate(1, 1, 1)}


def efficiencies_of(gains: dict[int, Estimate]) -> dict[int, Estimate]:
    return {n: it * (1 / n) for n, it in gains.items()}

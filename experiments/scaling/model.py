"""A job's time from its measured compute and links, with three constants fitted to the samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from statistics import median
from typing import NamedTuple

import numpy as np

from ...common.modes.base import MAX_PROCESSES, ceil_div
from ...coordinator.hooks import Executor
from ...coordinator.hooks.clusters import Link, ZeroMQ
from ..lab import Data, Missing, Samples
from ..papers.counter_chain.network import wire_seconds
from .stopwatch import SLOTS, WORK
from .timing import ALONE, SIZES, STORED, STRONG, WEAK

FORMULA = "time = round trip + slowest stage + f × other stages / rounds + a × size + b × tasks"

_LANES = {"cc": MAX_PROCESSES, "cbc": 1, "ofb": 1, "ccm": 2, "xex-ofb": 2, "xe-ofb": 2}
"""The chains of one message, in the modes that have only so many."""
_ITERATIONS = 500
_SIZES = np.geomspace(1e3, 1e12, 361)
_SPEEDS = np.geomspace(1e3, 1e13, 1001)


class Point(NamedTuple):
    """The medians of one case."""

    size: int
    slots: int
    work: float
    seconds: float


@dataclass(frozen=True)
class Model:
    link: Link
    lanes: int | None
    speed: float
    """Bytes a second on one core of a worker."""
    cores: float
    """Of the average worker."""
    task_bytes: int
    """The bytes in a task of a long job."""
    fill: float = 0.0
    """How many rounds pass before all stages are at work."""
    per_byte: float = 0.0
    per_task: float = 0.0
    error: float = 0.0
    """The median error over the cases that it was fitted to, as a share of their times."""

    def busy(self, slots: float) -> float:
        """How many cores the job keeps busy: chains are dealt out in equal groups."""
        return self.lanes / ceil_div(self.lanes, round(slots)) if self.lanes else slots

    def seconds(self, size: float, hosts: int) -> float:
        return self._seconds(size, hosts * self.cores, size / self.speed)

    def break_even_size(self, hosts: int, alone: float) -> float | None:
        """From what size the cluster beats one machine that does `alone` bytes a second."""
        return next((size for size in _SIZES if self.seconds(size, hosts) < size / alone), None)

    def break_even_speed(self, size: float, hosts: int) -> float | None:
        """The speed of one machine, below which `hosts` like it finish sooner."""
        cores, slots = self.busy(self.cores), hosts * self.cores
        wins = (v for v in _SPEEDS[::-1] if self._seconds(size, slots, size * cores / v) < size / v)
        return next(wins, None)

    def fitted(self, points: Sequence[Point]) -> "Model":
        """Least squares on relative errors, one constant at a time, none below zero.

        That keeps the model from ever beating the measured kernel or link.
        """
        parts = [self._parts(point.size, point.slots, point.work) for point in points]
        times = np.array([point.seconds for point in points])
        terms = np.array([terms for _, terms in parts]) / times[:, None]
        missing = 1 - np.array([base for base, _ in parts]) / times
        constants = np.zeros(3)
        for _ in range(_ITERATIONS):
            for index, term in enumerate(terms.T):
                if term.any():
                    step = term @ (missing - terms @ constants) / (term @ term)
                    constants[index] = max(constants[index] + step, 0)
        fill, per_byte, per_task = constants.tolist()
        error = median(abs(missing - terms @ constants).tolist())
        return replace(self, fill=fill, per_byte=per_byte, per_task=per_task, error=error)

    def _seconds(self, size: float, slots: float, work: float) -> float:
        base, (others, link_bytes, tasks) = self._parts(size, slots, work)
        return base + self.fill * others + self.per_byte * link_bytes + self.per_task * tasks

    def _parts(self, size: float, slots: float, work: float) -> tuple[float, tuple[float, ...]]:
        """The time before any fitting, and what each constant multiplies.

        Sending, computing and receiving are a pipeline, which hides all but its slowest stage.
        """
        busy, link = self.busy(slots), self.link
        compute, tasks = work / busy, max(busy, size / self.task_bytes)
        slowest = max(compute, 8 * size / min(link.up, link.down))
        others = compute + wire_seconds(round(size), round(busy), link.up, link.down) - slowest
        link_bytes = size if link.up < inf else 0
        rounds = 1 if self.lanes and busy == 1 else tasks / busy  # A lone chain awaits each reply.
        return link.round_trip + slowest, (max(others, 0) / rounds, link_bytes, tasks)


def measured_link(data: Data) -> Link:
    if not data.run.links:
        raise Missing("no links were measured")
    return data.run.links.coordinator


def streaming(data: Data) -> Model:
    return _fit(data, (STRONG, WEAK, SIZES), measured_link(data), ZeroMQ.min_task_bytes)


def stored(data: Data) -> Model:
    """Only messages cross the link. The storage's time is part of the workers' compute."""
    link = replace(measured_link(data), up=inf, down=inf)
    return _fit(data, (STORED,), link, Executor.task_bytes)


def speed_alone(data: Data) -> float:
    """Bytes a second on one machine, at the largest size."""
    size, samples = max(data.samples.where(series=ALONE).by("size_bytes").items())
    return float(size / samples.median().value)


def _fit(data: Data, series: Sequence[str], link: Link, task_bytes: int) -> Model:
    samples = Samples(sample for sample in data.samples if sample.case.series in series)
    if len(samples.by("hosts")) < 2:
        raise Missing(f"a model needs {series[0]} runs on two or more numbers of workers")
    hosts, widest = max(samples.where(series=series[0]).by("hosts").items())
    size, slots, work, _ = _point(widest)
    lanes = _LANES.get(next(iter(widest)).case.mode)
    points = [_point(group) for group in samples.by_case().values()]
    return Model(link, lanes, size / work, slots / hosts, task_bytes).fitted(points)


def _point(samples: Samples) -> Point:
    size, slots, work, seconds = (
        median(samples.column(column)) for column in ("size_bytes", SLOTS, WORK, "seconds")
    )
    return Point(round(size), round(slots), work, seconds)

"""A run's real links, as a profile that the simulator takes."""

from dataclasses import replace
from statistics import median

from ...coordinator.hooks.clusters import Link
from ..emulation.star import HEADER_BYTES, SEGMENT_BYTES
from ..lab import Missing
from ..lab.conditions import Run
from ..profiles import Profile


def profile_of(run: Run, hand_overs: float = 0.0) -> Profile:
    """With the links that were emulated, or else those that probes found.

    `hand_overs` is the part of a probe's round trip that a simulation's costs already count.
    """
    conditions, links = run.conditions, run.links
    if conditions.network.emulated:
        return conditions.profile
    if not (links and links.workers) or len(links.workers) < conditions.workers:
        raise Missing("not every link was measured")
    round_trip = median(it.round_trip for it in links.workers.values())
    return replace(
        conditions.profile,
        link=_with_headers(links.coordinator),
        worker_link=tuple(map(_with_headers, links.workers.values())),
        latency=max(0.0, round_trip - hand_overs) / 2,
    )


def _with_headers(link: Link) -> int:
    return round(min(link.up, link.down) * (1 + HEADER_BYTES / SEGMENT_BYTES))

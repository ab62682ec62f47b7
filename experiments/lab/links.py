"""What a cluster's links really carry, measured before a run and kept with its results."""

from dataclasses import dataclass

from ...common.errors import ClusterError
from ...coordinator.hooks.clusters import Cluster, Link, measure_link


@dataclass(frozen=True)
class Links:
    workers: dict[str, Link]
    """Each worker's link on its own, by the worker's name."""
    coordinator: Link
    """All of them at once, which the coordinator's one link limits."""


def measure_links(cluster: Cluster) -> Links:
    """Measure the workers that are up, in about a quarter of a second each."""
    members = [member for member in cluster.members() if member.up]
    if not members:
        raise ClusterError("no worker answers", "run `counterchain cluster check`")
    return Links(
        {member.name: measure_link(cluster, [member.index]) for member in members},
        measure_link(cluster, [member.index for member in members]),
    )

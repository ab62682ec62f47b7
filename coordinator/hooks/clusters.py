"""The hooks for workers: starting them, asking how they are, and measuring their links."""

from ..deploy.bandwidth import Link, measure_link
from ..deploy.control import HostResult, behind_alias, start_workers, stop_workers
from ..deploy.preflight import Health, examine
from ..runtime.cluster import Cluster, Member
from ..runtime.scheduling.events import Event
from ..runtime.transports.base import Envelope
from ..runtime.transports.zeromq import ZeroMQ

__all__ = [
    "Cluster",
    "Envelope",
    "Event",
    "Health",
    "HostResult",
    "Link",
    "Member",
    "ZeroMQ",
    "behind_alias",
    "examine",
    "measure_link",
    "start_workers",
    "stop_workers",
]

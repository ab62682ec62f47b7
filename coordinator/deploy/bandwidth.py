"""What a link carries, as tasks meet it: through TCP, CURVE and ZeroMQ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...common.tasks import MAX_TASK_BYTES
from ..runtime.cluster import Cluster

_TRAIN = 8
"""Messages sent at once to one worker. Even a worker with one core has room for their echoes."""
_TRAIN_SECONDS = 0.025
_SMALLEST = 16 << 10
_TRIES = 3


@dataclass(frozen=True)
class Link:
    round_trip: float
    """Seconds for an empty message there and back."""
    up: float
    """Bits of payload a second, from the coordinator."""
    down: float


def measure_link(cluster: Cluster, indexes: Sequence[int]) -> Link:
    """The link to one worker, or the coordinator's own link if given all of them at once.

    Each figure is the best of a few tries, since interference only ever slows a probe.
    """
    each = max(2, _TRAIN // len(indexes))
    train = list(indexes) * each
    return Link(
        round_trip=min(cluster.links(indexes) for _ in range(3 * _TRIES)),
        up=_rate(lambda workers, size: cluster.links(workers, up_bytes=size), train),
        down=_rate(lambda workers, size: cluster.links(workers, down_bytes=size), train),
    )


def _rate(send: Callable[[Sequence[int], int], float], train: Sequence[int]) -> float:
    """Time a train of messages, less its first, whose time includes latency and both ciphers."""

    def best(workers: Sequence[int], size: int) -> float:
        return min(send(workers, size) for _ in range(_TRIES))

    size = _SMALLEST
    while (whole := best(train, size)) < _TRAIN_SECONDS / 2 and size < MAX_TASK_BYTES:
        size = min(int(size * _TRAIN_SECONDS / whole), MAX_TASK_BYTES)
    first = best(train[:1], size)
    if whole < 2 * first:  # Too close for their difference to be trusted.
        return 8 * size * len(train) / whole
    return 8 * size * (len(train) - 1) / (whole - first)

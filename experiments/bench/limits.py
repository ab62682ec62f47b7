"""The speeds that this machine's AES unit and memory allow."""

from collections.abc import Callable
from statistics import median

from ...common import _native
from .pairing import Contender, time_pairs, timed
from .rows import Limit

_PARALLEL = 1 << 10


def aes(rounds: int, chains: int = _PARALLEL, cores: int = 1) -> Limit | None:
    """At best, for a block of `rounds` instructions, with `chains` blocks independent at a time."""
    try:
        probes = [_native.aes_rounds_per_second(None) for _ in range(3)]
    except ValueError:
        return None
    throughput, one_chain = map(max, zip(*probes, strict=True))
    name, rate = min(("AES", throughput), ("chain", chains * one_chain), key=lambda bound: bound[1])
    return Limit(name, cores * rate * 16 / rounds)


def copier(data: bytes, out: bytearray) -> Callable[[], None]:
    source, target = memoryview(data), memoryview(out)[: len(data)]

    def copy() -> None:
        target[:] = source

    return copy


def copying(data: bytes, out: bytearray, peer: Contender, seconds: float) -> Limit:
    """A plain copy takes our place in each pair, and so finds the caches as the peer left them.

    On a shared host, other tenants can empty a cache in the milliseconds that a slow peer takes.
    """
    pairs = time_pairs(timed(copier(data, out)), peer, seconds)
    return Limit("memory", len(data) / median(pair.ours for pair in pairs))


def lowest(*limits: Limit | None) -> Limit | None:
    return min(filter(None, limits), key=lambda limit: limit.bytes_per_second, default=None)

"""Times two contenders in turns, so that whatever disturbs one disturbs the other."""

import time
from collections.abc import Callable
from typing import NamedTuple

Contender = Callable[[], float]
"""Does the work, and returns the seconds that it took."""

MIN_PAIRS = 5
MAX_PAIRS = 400


class Pair(NamedTuple):
    ours: float
    peer: float


def timed(work: Callable[[], object], calls: int = 1) -> Contender:
    """Work that lasts only microseconds needs many `calls` to each reading of the clock."""

    def contender() -> float:
        started = time.perf_counter()
        for _ in range(calls):
            work()
        return (time.perf_counter() - started) / calls

    return contender


def time_pairs(
    ours: Contender, peer: Contender, seconds: float, clock: Callable[[], float] = time.monotonic
) -> list[Pair]:
    """Run pairs for about `seconds`. The two take turns to go first, and so to warm the cache."""
    pairs: list[Pair] = []
    deadline = clock() + seconds
    while len(pairs) < MIN_PAIRS or (len(pairs) < MAX_PAIRS and clock() < deadline):
        if len(pairs) % 2:
            pairs.append(Pair(peer=peer(), ours=ours()))
        else:
            pairs.append(Pair(ours=ours(), peer=peer()))
    return pairs

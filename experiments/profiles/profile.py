"""The machines and links that an experiment emulates, or a simulation models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Self, TypeVar

from ...common.modes.base import BLOCK_BYTES
from ..words import range_text
from .units import rate_text

T = TypeVar("T")

TUNED = "tuned"
"""Stands for the fastest back end of whichever machine runs the task."""
TEXTBOOK = "textbook"
"""The back end that stands in for the papers' software."""


@dataclass(frozen=True)
class Profile:
    """A tuple's values go to the workers in turn, and repeat if there are more workers."""

    name: str
    backend: str = TUNED
    cpu_share: tuple[float, ...] = (1.0,)
    """The part of a real core's speed that a worker appears to have."""
    des_cpu_share: tuple[float, ...] = ()
    """The same for DES, if that differs."""
    link: int | None = None
    """The coordinator's, in bits a second each way."""
    worker_link: tuple[int, ...] = ()
    """A worker's, if that differs."""
    latency: float = 0.0
    """Seconds, one way."""
    kernel_speed: float | None = None
    """Bytes a second on a whole core, for a simulation to use in place of a measured speed."""

    def backend_for(self, cipher: str) -> str | None:
        """As the API takes it. A mode that is its own cipher always gets the tuned one."""
        return None if self.backend == TUNED or cipher not in BLOCK_BYTES else self.backend

    def shares(self, cipher: str) -> tuple[float, ...]:
        return (cipher == "des" and self.des_cpu_share) or self.cpu_share

    def share_of(self, worker: int, cipher: str) -> float:
        return _round_robin(self.shares(cipher), worker)

    def slows(self, cipher: str) -> bool:
        return min(self.shares(cipher)) < 1

    @property
    def worker_links(self) -> tuple[float, ...]:
        """Infinite, if nothing limits them."""
        return self.worker_link or (self.link or inf,)

    def link_of(self, worker: int) -> float:
        return _round_robin(self.worker_links, worker)

    @property
    def shapes_links(self) -> bool:
        return bool(self.link or self.worker_link or self.latency)

    def at_full_speed(self) -> Self:
        return replace(self, cpu_share=(1.0,), des_cpu_share=())

    def unshaped(self) -> Self:
        return replace(self, link=None, worker_link=(), latency=0.0)

    @property
    def workers_text(self) -> str:
        """As in "workers at 2% of a core's speed"."""
        if not (self.slows("aes") or self.slows("des")):
            return "workers at full speed"
        aes, des = (range_text(self.shares(it), lambda n: f"{100 * n:g}%") for it in ("aes", "des"))
        return f"workers at {aes} of a core's speed" + (f" (DES at {des})" if des != aes else "")

    @property
    def links_text(self) -> str:
        """As in "1 Gb/s, 0.2 ms of latency"."""
        parts = [rate_text(self.link)] if self.link else []
        if self.worker_link:
            parts = parts or ["unlimited at the coordinator"]
            parts.append(f"workers on {range_text(self.worker_link, rate_text)}")
        if self.latency:
            parts.append(f"{1e3 * self.latency:g} ms of latency")
        return ", ".join(parts) or "unshaped"


def _round_robin(values: Sequence[T], worker: int) -> T:
    return values[worker % len(values)]

"""The machines and links that an experiment emulates, or a simulation models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Self, TypeVar

from .units import rate_text

T = TypeVar("T")

TUNED = "tuned"
"""Stands for the fastest back end of whichever machine runs the task."""
TEXTBOOK = "textbook"
"""The back end that stands in for the papers' software."""


@dataclass(frozen=True)
class Profile:
    """Each tuple is dealt to the workers in turn."""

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

    def shares(self, cipher: str) -> tuple[float, ...]:
        return (cipher == "des" and self.des_cpu_share) or self.cpu_share

    def share_of(self, worker: int, cipher: str) -> float:
        return _dealt(self.shares(cipher), worker)

    def slows(self, cipher: str) -> bool:
        return min(self.shares(cipher)) < 1

    @property
    def worker_links(self) -> tuple[float, ...]:
        """Infinite, if nothing limits them."""
        return self.worker_link or (self.link or inf,)

    def link_of(self, worker: int) -> float:
        return _dealt(self.worker_links, worker)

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
        aes, des = (_listed(self.shares(it), lambda n: f"{100 * n:g}%") for it in ("aes", "des"))
        return f"workers at {aes} of a core's speed" + (f" (DES at {des})" if des != aes else "")

    @property
    def links_text(self) -> str:
        """As in "1 Gb/s, 0.2 ms of latency"."""
        parts = [rate_text(self.link)] if self.link else []
        if self.worker_link:
            parts = parts or ["unlimited at the coordinator"]
            parts.append(f"workers on {_listed(self.worker_link, rate_text)}")
        if self.latency:
            parts.append(f"{1e3 * self.latency:g} ms of latency")
        return ", ".join(parts) or "unshaped"


def _dealt(values: Sequence[T], worker: int) -> T:
    return values[worker % len(values)]


def _listed(values: Sequence[float], text: Callable[[float], str]) -> str:
    least, most = text(min(values)), text(max(values))
    return least if least == most else f"{least} to {most}"

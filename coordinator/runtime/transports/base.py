"""The interface of every transport: it carries messages, and reports who is there."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from math import inf
from time import perf_counter
from typing import NamedTuple

from ....common.errors import ClusterError
from ....common.protocol import wire
from ..executor import Executor
from ..scheduling.events import Event

UPGRADE = "install one release on all hosts: `counterchain cluster start` does"


class Envelope(NamedTuple):
    """A message that has come from a worker."""

    worker: int
    message: wire.Message
    payload: memoryview | None


class Transport(ABC):
    """One thread uses it at a time, except for `wake`. Workers are numbered from 0."""

    workers = 0
    """How many are listed at the start. With none, they are `Joined` as they come and go."""

    task_bytes = min_task_bytes = Executor.task_bytes
    """As for an executor."""

    alarm = inf
    """The time on its clock after which `receive` should not go on waiting."""

    def clock(self) -> float:
        """The time that the scheduler is told. A simulation has its own."""
        return perf_counter()

    @abstractmethod
    def send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        """Send a message if possible. The scheduler finds out about any that is lost."""

    @abstractmethod
    def receive(self, wait: bool) -> Iterator[Envelope | Event]:
        """What has come or happened, with a `Tick` at least twice a second.

        With `wait`, it first blocks until there is something, or until it is woken.
        """

    @abstractmethod
    def wake(self) -> None:
        """Make the current or the next `receive` return."""

    @abstractmethod
    def name(self, worker: int) -> str:
        """What results call a worker."""

    @abstractmethod
    def title(self, worker: int) -> str:
        """What a sentence calls it."""

    def is_greeting(self, worker: int) -> bool:
        """Whether a worker that has yet to answer has at least accepted a connection."""
        return False

    def timed_out(self, seconds: float) -> ClusterError:
        """The error for a cluster that no worker has joined."""
        return ClusterError(f"no worker has joined in {seconds:.0f} s", "start some")

    @abstractmethod
    def close(self) -> None: ...

"""What the scheduler is told, and what it asks for in return.

Workers are numbered by their place in the cluster. Each sending of a task is an attempt with a
number of its own, so a late or doubled reply is never taken for another. No two jobs' tasks share a
number either.
"""

from collections.abc import Hashable, Mapping
from math import inf
from typing import NamedTuple


class Failure(NamedTuple):
    """Why a worker is of no use, worded to follow its name, and what to do about it."""

    reason: str
    hint: str = ""


class OtherProtocol(Failure):
    """It speaks another version of the protocol."""


class Duplicate(Failure):
    """It is a worker that is listed under another name too."""


WRONG_BYTES = Failure("returned wrong bytes", "test that host's memory before it is used again")


class Submitted(NamedTuple):
    job: int
    sizes: Mapping[int, int]
    """The sizes of its new tasks, by their numbers."""
    pin: int | None = None
    affinity: int | None = None
    avoid: int | None = None
    kind: Hashable = None
    """A job's tasks of one kind take about as long as each other."""
    writes: bool = True
    """Whether an attempt may leave anything behind. If not, it is never `outstanding`."""


class Finished(NamedTuple):
    worker: int
    attempt: int
    busy: float = inf
    """The seconds for which it had a core, if its data crossed the coordinator's link."""


class Deferred(NamedTuple):
    """The worker is full just now."""

    worker: int
    attempt: int


class Refused(NamedTuple):
    """The worker cannot do the tasks of this attempt's job."""

    worker: int
    attempt: int
    failure: Failure


class Garbled(NamedTuple):
    """A reply was malformed. `attempt` is 0 if even that could not be read."""

    worker: int
    attempt: int
    failure: Failure


class Unsent(NamedTuple):
    """A `Send` was not carried out, because its job has ended."""

    worker: int
    attempt: int


class Joined(NamedTuple):
    """There is one more worker, with the next number."""


class Ponged(NamedTuple):
    """Of the attempts sent before ping `serial`, the worker has yet to answer only `held`."""

    worker: int
    serial: int
    held: tuple[int, ...]
    cores: int


class Connected(NamedTuple):
    """A ping is wanted now: the worker has just connected, or someone asks how it is."""

    worker: int


class Disconnected(NamedTuple):
    worker: int
    failure: Failure
    permanent: bool = False
    """Whether waiting is unlikely to help, as with a wrong key or a process that has exited."""


class Barred(NamedTuple):
    """No job is to use this worker, nor any reply that it has yet to give."""

    worker: int
    failure: Failure


class Unbarred(NamedTuple):
    """It may be used again, from its next pong."""

    worker: int


class Tick(NamedTuple):
    """Time has passed, and every reply that had arrived has been reported."""


Event = (
    Submitted
    | Finished
    | Deferred
    | Refused
    | Garbled
    | Unsent
    | Joined
    | Ponged
    | Connected
    | Disconnected
    | Barred
    | Unbarred
    | Tick
)


class Send(NamedTuple):
    worker: int
    attempt: int
    task: int


class SendPing(NamedTuple):
    worker: int
    serial: int


class Accept(NamedTuple):
    """Use the reply that was just reported: it is this task's first."""

    task: int
    sent: float
    attempts: int


class Warn(NamedTuple):
    """The job goes on without this worker."""

    job: int
    worker: int
    failure: Failure


class GiveUp(NamedTuple):
    """The job cannot finish, for these workers' reasons."""

    job: int
    failures: dict[int, Failure]


Instruction = Send | SendPing | Accept | Warn | GiveUp

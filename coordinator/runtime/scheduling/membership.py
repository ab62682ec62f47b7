"""What is known of one worker: whether it is there and what it holds, and how it suits a job."""

from typing import NamedTuple

from .events import Failure
from .turnaround import Speed, Turnaround

SILENCE = 10.0
"""Seconds without any reply to a ping, after which a worker's tasks go elsewhere."""
MAX_FAULTS = 8
"""Faults in a row after which a worker is left out of a job."""
SLOW = 2.2
"""The slowdown at which an idle worker takes a tenth longer than a usual one with a queue."""

ABSENT = Failure(
    "does not answer", "check that its worker runs, and that no firewall is in the way"
)
SILENT = Failure(f"has not answered for {SILENCE:.0f} s", "check the host and its link")


class Attempt(NamedTuple):
    job: int
    task: int
    size: int
    writes: bool
    sent: float
    after_ping: int
    """The serial of the last ping that went before it."""
    usual: Turnaround
    rounds: float
    allowed: float
    """How many times as long as a usual, idle worker it may take."""
    duplicates: int
    """How many other workers had the task when it was sent."""


class Peer:
    """A worker, as all jobs see it."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.cores = self.credit = 1
        self.attempts: dict[int, Attempt] = {}
        self.late: set[int] = set()
        """The attempts that are no longer waited for, though their replies would be used."""
        self.speed = Speed()
        self.last_attempt = 0
        self.down: Failure | None = ABSENT
        self.permanent = False
        self.barred = False
        self.serial = 0
        self.first_serial = 0
        """A pong with a lower serial is left over from a connection that has ended."""
        self.next_ping = 0.0
        self.asked_at: float | None = None
        """When it was pinged, if nothing has come since."""
        self.backoff, self.backing_off = 0.0, False

    @property
    def failed(self) -> bool:
        """Whether it is down, and waiting is unlikely to help."""
        return bool(self.down and self.permanent)

    @property
    def has_room(self) -> bool:
        return len(self.attempts) < self.credit and not (self.down or self.backing_off)

    @property
    def rounds(self) -> float:
        """How many times as long as when it is idle a further task would take, roughly."""
        return 1 + len(self.attempts) / self.cores

    @property
    def is_slow(self) -> bool:
        return bool(self.late) or self.speed.slowdown > SLOW

    def awaits(self, attempt: int) -> bool:
        return attempt in self.attempts and attempt not in self.late

    def heard(self) -> None:
        self.asked_at = None
        if self.down is SILENT:
            self.down = None

    def ponged(self, cores: int) -> None:
        """Its credit, the most tasks that it may hold, is one a core and half as many again."""
        self.down, self.asked_at = self.down if self.barred else None, None
        self.cores, self.credit = cores, (3 * cores + 1) // 2

    def disconnected(self, failure: Failure, permanent: bool) -> None:
        self.first_serial = self.serial + 1
        if not self.barred:
            self.down, self.permanent = failure, permanent

    def bar(self, failure: Failure) -> None:
        self.down, self.permanent, self.barred = failure, True, True

    def unbar(self) -> None:
        self.down, self.permanent, self.barred = ABSENT, False, False


class Candidate:
    """A worker, as one job sees it. Another job has other kernels, and other files."""

    __slots__ = ("_faults", "excluded", "peer", "warned")

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.excluded: Failure | None = None
        self.warned = False
        self._faults = 0

    @property
    def failure(self) -> Failure | None:
        return self.excluded or self.peer.down

    def succeeded(self) -> None:
        self._faults, self.peer.backoff = 0, 0.0

    def count_fault(self, failure: Failure) -> None:
        self._faults += 1
        if self._faults >= MAX_FAULTS:
            self.excluded = failure

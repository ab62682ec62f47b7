"""What is known of one worker: whether it is there and what it holds, and how it suits a job."""

from typing import NamedTuple

from .events import Failure

SILENCE = 10.0
"""Seconds without any reply to a ping, after which a worker's tasks go elsewhere."""
MAX_FAULTS = 8
"""Faults in a row after which a worker is left out of a job."""

ABSENT = Failure(
    "does not answer", "check that its worker runs, and that no firewall is in the way"
)
SILENT = Failure(f"has not answered for {SILENCE:.0f} s", "check the host and its link")

_PING_EVERY = 1.0
_PING_AGAIN = 3.0  # While unanswered, lest pongs crowd the replies out of a slow link's queue.
_SHORTEST_BACKOFF, _LONGEST_BACKOFF = 0.02, 1.0
_RATE_LASTS = 20  # A rate is believed for this many of the worker's own turnarounds.


class Attempt(NamedTuple):
    job: int
    task: int
    size: int
    sent: float
    after_ping: int
    """The serial of the last ping that went before it."""


class Peer:
    """A worker, as all jobs see it."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.cores = self.credit = 1
        self.attempts: dict[int, Attempt] = {}
        self.last_attempt = 0
        self.down: Failure | None = ABSENT
        self.permanent = False
        self.barred = False
        self.serial = 0
        self.first_serial = 0
        """A pong with a lower serial is left over from a connection that has ended."""
        self.next_ping = 0.0
        self.backoff = self.backoff_ends = 0.0
        self._silence: float | None = None
        """The seconds spent waiting since a ping, if nothing has come after it."""

    @property
    def failed(self) -> bool:
        """Whether it is down, and waiting is unlikely to help."""
        return bool(self.down and self.permanent)

    def ping(self, now: float) -> int:
        self.serial += 1
        self.next_ping = now + (_PING_EVERY if self._silence is None else _PING_AGAIN)
        self._silence = self._silence or 0.0
        return self.serial

    def heard(self) -> None:
        self._silence = None
        if self.down is SILENT:
            self.down = None

    def ponged(self, cores: int) -> None:
        """Its credit, the most tasks that it may hold, is one a core and half as many again."""
        self.down, self._silence = self.down if self.barred else None, None
        self.cores, self.credit = cores, (3 * cores + 1) // 2

    def disconnected(self, failure: Failure, permanent: bool) -> None:
        self.first_serial = self.serial + 1
        if not self.barred:
            self.down, self.permanent = failure, permanent

    def bar(self, failure: Failure) -> None:
        self.down, self.permanent, self.barred = failure, True, True

    def unbar(self) -> None:
        self.down, self.permanent, self.barred = ABSENT, False, False

    def timed_out(self, waited: float) -> bool:
        """Count `waited` more seconds of silence, and say whether they took it past the limit."""
        if self.down or self._silence is None:
            return False
        self._silence += waited
        if self._silence > SILENCE:
            self.down, self.permanent = SILENT, False
        return bool(self.down)

    def back_off(self, now: float) -> None:
        """Ask a worker that is full ever less often, since each try sends it a whole task."""
        if now >= self.backoff_ends:
            self.backoff = min(max(2 * self.backoff, _SHORTEST_BACKOFF), _LONGEST_BACKOFF)
            self.backoff_ends = now + self.backoff


class Candidate:
    """A worker, as one job sees it. Another job has other kernels, and other files."""

    __slots__ = ("_faults", "_rate_expires", "excluded", "peer", "rate", "warned")

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.excluded: Failure | None = None
        self.rate = 0.0
        """A task's bytes over its seconds from sending to reply, of late. 0 until it is tried."""
        self.warned = False
        self._faults = 0
        self._rate_expires = 0.0

    @property
    def failure(self) -> Failure | None:
        return self.excluded or self.peer.down

    def is_free(self, now: float) -> bool:
        peer = self.peer
        has_credit = len(peer.attempts) < peer.credit and now >= peer.backoff_ends
        return has_credit and not (self.excluded or peer.down)

    def succeeded(self, attempt: Attempt, now: float) -> None:
        self._faults, self.peer.backoff = 0, 0.0
        turnaround = max(now - attempt.sent, 1e-9)
        rate = attempt.size / turnaround
        self.rate = 1 / (0.7 / self.rate + 0.3 / rate) if self.rate else rate
        self._rate_expires = now + max(_RATE_LASTS * turnaround, 1.0)

    def forget_old_rate(self, now: float) -> None:
        """A worker that was passed over as too slow gets another try: it may have recovered."""
        if now > self._rate_expires and not self.peer.attempts:
            self.rate = 0.0

    def count_fault(self, failure: Failure) -> None:
        self._faults += 1
        if self._faults >= MAX_FAULTS:
            self.excluded = failure

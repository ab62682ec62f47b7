"""What is known of one worker: whether it is there, what it holds, and how fast it is."""

from typing import NamedTuple

from .events import Failure

SILENCE = 10.0
"""Seconds without any reply to a ping, after which a worker's tasks go elsewhere."""
MAX_STRIKES = 8
"""Faults in a row after which a worker is left out of the job."""

ABSENT = Failure(
    "does not answer", "check that its worker runs, and that no firewall is in the way"
)
SILENT = Failure(f"has not answered for {SILENCE:.0f} s", "check the host and its link")

_PING_EVERY = 1.0
_PING_AGAIN = 3.0  # While unanswered, lest pongs crowd the replies out of a slow link's queue.
_SHORTEST_REST, _LONGEST_REST = 0.02, 1.0
_RETRIAL = 20  # A pace is believed for this many of the worker's own turnarounds.


class Attempt(NamedTuple):
    task: int
    size: int
    sent: float
    after_ping: int
    """The serial of the last ping that went before it."""


class Peer:
    def __init__(self, index: int) -> None:
        self.index = index
        self.cores = self.credit = 1
        self.attempts: dict[int, Attempt] = {}
        self.last_attempt = 0
        self.down: Failure | None = ABSENT
        self.permanent = False
        self.serial = 0
        self.first_serial = 0
        """A pong with a lower serial is left over from a connection that has ended."""
        self.next_ping = 0.0
        self._silence: float | None = None
        """The seconds spent waiting since a ping, if nothing has come after it."""
        self._rest = self._resting_until = self._pace_expires = 0.0
        self.begin_job()

    def begin_job(self) -> None:
        self.excluded: Failure | None = None
        self.pace: float | None = None
        """Seconds from sending to reply for each byte, of late."""
        self._strikes = 0

    @property
    def failure(self) -> Failure | None:
        return self.excluded or self.down

    @property
    def failed(self) -> bool:
        return bool(self.excluded or (self.down and self.permanent))

    def has_room(self, now: float) -> bool:
        free = len(self.attempts) < self.credit and now >= self._resting_until
        return free and not (self.excluded or self.down)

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
        self.down = self._silence = None
        self.cores, self.credit = cores, (3 * cores + 1) // 2

    def disconnected(self, failure: Failure, permanent: bool) -> None:
        self.down, self.permanent, self.first_serial = failure, permanent, self.serial + 1

    def fell_silent(self, waited: float) -> bool:
        """Count `waited` more seconds of silence, and say whether they were the last straw."""
        if self.down or self._silence is None:
            return False
        self._silence += waited
        if self._silence > SILENCE:
            self.down, self.permanent = SILENT, False
        return bool(self.down)

    def succeeded(self, attempt: Attempt, now: float) -> None:
        self._strikes, self._rest = 0, 0.0
        turnaround = now - attempt.sent
        pace = turnaround / attempt.size
        self.pace = pace if self.pace is None else 0.7 * self.pace + 0.3 * pace
        self._pace_expires = now + max(_RETRIAL * turnaround, 1.0)

    def forget_old_pace(self, now: float) -> None:
        """A worker that was passed over as too slow gets another try: it may have recovered."""
        if not self.attempts and now > self._pace_expires:
            self.pace = None

    def rest(self, now: float) -> None:
        """Back off from a worker that is full, since each try sends it a whole task."""
        if now >= self._resting_until:
            self._rest = min(max(2 * self._rest, _SHORTEST_REST), _LONGEST_REST)
            self._resting_until = now + self._rest

    def strike(self, failure: Failure) -> None:
        self._strikes += 1
        if self._strikes >= MAX_STRIKES:
            self.excluded = failure

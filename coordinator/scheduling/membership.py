"""What is known of one worker: whether it is there, what it holds, and how fast it is."""

from typing import NamedTuple

from .events import Trouble

PING_EVERY = 1.0
SILENCE = 10.0
"""Seconds without any reply to a ping, after which a worker's tasks go elsewhere."""
MAX_STRIKES = 8
"""Faults in a row after which a worker is left out of the job."""

ABSENT = Trouble(
    "does not answer", "check that its worker runs, and that no firewall is in the way"
)
SILENT = Trouble(f"has not answered for {SILENCE:.0f} s", "check the host and its link")


class Attempt(NamedTuple):
    task: int
    size: int
    sent: float
    after_ping: int
    """The serial of the last ping that went before it."""


class Peer:
    def __init__(self, index: int) -> None:
        self.index = index
        self.cores = 1
        self.attempts: dict[int, Attempt] = {}
        self.down: Trouble | None = ABSENT
        self.lasting = False
        self.resting_until = 0.0
        self.last_attempt = 0
        self.serial = 0
        self.next_ping = 0.0
        self._asked: float | None = None
        self.begin_job()

    def begin_job(self) -> None:
        self.barred: Trouble | None = None
        self.pace: float | None = None
        """Seconds from sending to reply for each byte, of late."""
        self._strikes = 0

    @property
    def trouble(self) -> Trouble | None:
        return self.barred or self.down

    @property
    def hopeless(self) -> bool:
        return bool(self.barred or (self.down and self.lasting))

    def has_room(self, now: float) -> bool:
        """A task for each core, and half as many again on the way."""
        credit = self.cores + (self.cores + 1) // 2
        return not self.trouble and len(self.attempts) < credit and now >= self.resting_until

    def ping(self, now: float) -> int:
        self.serial += 1
        self.next_ping = now + PING_EVERY
        if self._asked is None:
            self._asked = now
        return self.serial

    def heard(self) -> None:
        self._asked = None
        if self.down is SILENT:
            self.down = None

    def fell_silent(self, now: float) -> bool:
        return not self.down and self._asked is not None and now - self._asked > SILENCE

    def succeeded(self, attempt: Attempt, now: float) -> None:
        self._strikes = 0
        pace = (now - attempt.sent) / attempt.size
        self.pace = pace if self.pace is None else 0.7 * self.pace + 0.3 * pace

    def strike(self, trouble: Trouble) -> None:
        self._strikes += 1
        if self._strikes >= MAX_STRIKES:
            self.barred = trouble

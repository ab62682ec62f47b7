"""One job's unfinished tasks, and which of them it would send where."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from math import inf

from . import placement
from .events import Submitted
from .membership import Candidate, Peer

_LEAST_SIZE = 4096  # Below this, a task's time is all overhead.


class Unfinished:
    __slots__ = ("affinity", "attempts", "avoid", "holders", "last_sent", "number", "pin", "size")

    def __init__(self, number: int, size: int, wishes: Submitted, now: float) -> None:
        self.number, self.size = number, max(size, _LEAST_SIZE)
        self.pin, self.affinity, self.avoid = wishes.pin, wishes.affinity, wishes.avoid
        self.holders: set[Candidate] = set()
        self.attempts, self.last_sent = 0, now

    def running(self) -> int:
        """How many workers are expected to return it. Should another answer, that counts too."""
        return len([worker for worker in self.holders if not worker.failure])


Choice = tuple[Candidate, Unfinished]


class Backlog:
    def __init__(self, job: int, peers: Sequence[Peer], last_attempt: int) -> None:
        self.job = job
        self.workers = [Candidate(peer) for peer in peers]
        self.tasks: dict[int, Unfinished] = {}
        """Oldest first."""
        self.waiting: list[int] = []
        """The tasks that may have nobody running them, in order. A job may have thousands."""
        self.outstanding = 0
        """How many of its attempts may yet be answered."""
        self.unanswered = 0
        """The same, with those that were taken for lost."""
        self.last_attempt = last_attempt
        """Jobs are served in this order, so a new one joins the end of the queue."""
        self.unserved_for = 0.0
        self.affinities = placement.Affinities()
        self._untried = placement.Untried(self.workers)

    def enqueue(self, number: int) -> None:
        at = bisect_left(self.waiting, number)
        if self.waiting[at : at + 1] != [number]:
            self.waiting.insert(at, number)

    def dequeue(self, number: int) -> None:
        at = bisect_left(self.waiting, number)
        if self.waiting[at : at + 1] == [number]:
            del self.waiting[at]

    def waiting_tasks(self, now: float) -> Iterator[Choice]:
        """A worker for each that can have one now. A pinned task gets its own, even if failed."""
        waiting, number = self.waiting, -inf
        while (at := bisect_right(waiting, number)) < len(waiting):
            task, worker = self.tasks[waiting[at]], None
            number = task.number
            if task.holders and task.running():
                del waiting[at]
            elif task.pin is not None:
                pinned = self.workers[task.pin]
                worker = pinned if pinned.failure or pinned.is_free(now) else None
            elif task.affinity is not None:
                worker = self.affinities.take(task.affinity, self.workers, now)
            else:
                worker = self._untried.take(now)
                if not (worker := worker or placement.best(self.workers, len(self.tasks), now)):
                    return
                if worker.peer.index == task.avoid:
                    worker = placement.other_than(worker, self.workers, len(self.tasks), now)
            if worker:
                yield worker, task

    def overdue_tasks(self, now: float) -> Iterator[Choice]:
        """An idle worker for each task that is worth running again."""
        idle = placement.idlest(self.workers, now)
        for task in self.tasks.values():
            if not idle:
                return
            running = task.running() if task.pin is None else 0
            if task.avoid is not None:  # The other workers may be too slow even to take it.
                running = running or 1
            if running and placement.overdue(idle, task.size, now - task.last_sent, running):
                yield idle, task
                idle = placement.idlest(self.workers, now)

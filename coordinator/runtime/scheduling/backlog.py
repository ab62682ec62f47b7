"""One job's unfinished tasks, and which of them it would send where."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from functools import partial
from math import inf

from .congestion import Congestion
from .events import Submitted
from .membership import SLOW, Attempt, Candidate, Peer
from .placement import Affinities, Ranking
from .stragglers import Deadlines, Margin
from .turnaround import Turnaround

_LEAST_SIZE = 4096  # Below this, a task's time is all overhead.
_ROUNDING = 1e-6
_USEFUL_SHARE = 0.7
"""A slow worker must need no more than this part of the time that the known tasks will take."""
_FREE_MISSES, _TASKS_FOR_A_MISS = 3, 32
"""How often a job may wait for an untried worker in vain, while a tried one stands idle."""


class PendingTask:
    def __init__(self, number: int, size: int, submitted: Submitted, usual: Turnaround) -> None:
        self.number, self.size, self.usual = number, max(size, _LEAST_SIZE), usual
        self.pin, self.affinity, self.avoid = submitted.pin, submitted.affinity, submitted.avoid
        self.writes = submitted.writes
        self.holders: dict[int, Candidate] = {}
        """The workers that have it, by the numbers of their attempts."""
        self.attempts = 0

    def is_running(self) -> bool:
        """Whether a worker is expected to return it. Should another answer, that counts too."""
        return any(not (it.failure or n in it.peer.late) for n, it in self.holders.items())


Choice = tuple[Candidate, PendingTask]


class Backlog:
    def __init__(
        self, job: int, peers: Sequence[Peer], ranking: Ranking, margin: Margin, last_attempt: int
    ) -> None:
        self.job, self._ranking = job, ranking
        self.workers = [Candidate(peer) for peer in peers]
        self.tasks: dict[int, PendingTask] = {}
        """Oldest first."""
        self.waiting: list[int] = []
        """The tasks that may have nobody running them, in order. A job may have thousands."""
        self.outstanding = 0
        """How many of its attempts that write may yet be answered."""
        self.unanswered = 0
        """The same, with those that were taken for lost."""
        self.awaited = 0
        """How many attempts of any kind are neither lost nor late."""
        self.misses = 0.0
        """How often a worker has been late, less what the finished tasks have made up for."""
        self.last_attempt = last_attempt
        """Jobs are served in this order, so a new one joins the end of the queue."""
        self.unserved_for = 0.0
        self.deadlines = Deadlines(margin)
        self._turnarounds: defaultdict[Hashable, Turnaround] = defaultdict(Turnaround)
        self._affinities = Affinities()
        self._seconds_each = 0.0
        """The recent time from sending a task to its reply."""
        self.congestion = Congestion()

    def add(self, submitted: Submitted) -> None:
        usual = self._turnarounds[submitted.kind]
        for number, size in submitted.sizes.items():
            task = self.tasks[number] = PendingTask(number, size, submitted, usual)
            usual.largest = max(usual.largest, task.size)
            self.enqueue(number)

    def sent(self, task: PendingTask, worker: Candidate, number: int, now: float) -> None:
        peer, duplicates = worker.peer, len(task.holders)
        rounds = allowed = peer.rounds
        if peer.speed.slowdown > 1:
            allowed = max(rounds, min(rounds * peer.speed.slowdown, self.limit(task)))
        facts = peer.serial, task.usual, rounds, allowed, duplicates
        attempt = Attempt(self.job, task.number, task.size, task.writes, now, *facts)
        peer.attempts[number] = attempt
        peer.last_attempt = self.last_attempt = number
        self.dequeue(task.number)
        self.outstanding += task.writes
        self.unanswered += task.writes
        self.awaited += 1
        task.holders[number] = worker
        task.attempts += 1
        self._ranking.update(peer)
        if task.pin is None and len(self.workers) > 1:
            self.deadlines.watch(peer, number, attempt)

    def finished(self, task: PendingTask) -> None:
        self.dequeue(task.number)
        self.misses -= 1 / _TASKS_FOR_A_MISS
        self._seconds_each = task.usual.queued * task.usual.largest
        if task.affinity is not None:
            self._affinities.served(task.affinity)

    def enqueue(self, number: int) -> None:
        at = bisect_left(self.waiting, number)
        if self.waiting[at : at + 1] != [number]:
            self.waiting.insert(at, number)

    def dequeue(self, number: int) -> None:
        at = bisect_left(self.waiting, number)
        if self.waiting[at : at + 1] == [number]:
            del self.waiting[at]

    @property
    def served(self) -> bool:
        return any(not worker.failure for worker in self.workers)

    @property
    def slack(self) -> float:
        """The seconds until the waiting tasks are all sent. Till then, a late one costs nothing."""
        return len(self.waiting) * self._seconds_each / max(1, self.awaited)

    def limit(self, task: PendingTask) -> float:
        """How many times as long as a usual, idle worker another may take, and still help.

        By Little's law, the known tasks take as many turnarounds as they outnumber those sent.
        """
        usual = task.usual
        turnarounds = _USEFUL_SHARE * len(self.tasks) / max(1, self.awaited)
        return max(SLOW, turnarounds * usual.queued / usual.alone) if usual.alone else SLOW

    def alarm(self) -> float:
        return min(self.deadlines.earliest() + self.slack, self._oldest_unestimated()[0])

    def requeue_late(self, now: float) -> None:
        late = dict.fromkeys(self.deadlines.passed(now - self.slack + _ROUNDING))
        due, unestimated = self._oldest_unestimated()
        for peer in [*late, unestimated] if unestimated and due <= now else late:
            self.misses += 1
            self.requeue(peer)

    def requeue(self, peer: Peer) -> None:
        """Queue a worker's tasks again. It gets no others while it holds any of them."""
        for number, attempt in peer.attempts.items():
            if attempt.job == self.job and number not in peer.late:
                peer.late.add(number)
                self.awaited -= 1
            if attempt.task in self.tasks:
                self.enqueue(attempt.task)
        self._ranking.update(peer)

    def await_again(self, peer: Peer) -> None:
        """A late worker has been first with a result after all."""
        for number in [it for it in peer.late if peer.attempts[it].job == self.job]:
            peer.late.remove(number)
            self.awaited += 1
            self.deadlines.watch(peer, number, peer.attempts[number])

    def _oldest_unestimated(self) -> tuple[float, Peer | None]:
        """With nothing to compare a task with, only an idle worker repeats it."""
        due, peer = self.deadlines.oldest_unestimated(alone=self.awaited == 1)
        spare = peer and self._ranking.best(SLOW, True, self._is_excluded)
        return (due, peer) if spare and not spare.attempts else (inf, None)

    def waiting_tasks(self) -> Iterator[Choice]:
        """A worker for each that can have one now. A pinned task gets its own, even if failed."""
        waiting, number = self.waiting, -inf
        while (at := bisect_right(waiting, number)) < len(waiting):
            task, worker = self.tasks[waiting[at]], None
            number = task.number
            if task.holders and task.is_running():
                del waiting[at]
            elif task.pin is not None:
                pinned = self.workers[task.pin]
                has_room = pinned.peer.has_room and not task.holders
                worker = pinned if pinned.failure or has_room else None
            elif task.affinity is not None:
                worker = self._affinities.take(task.affinity, partial(self._best, task))
            elif self.awaited >= self.congestion.limit or not (worker := self._best(task)):
                if not task.holders:
                    return
            elif worker.peer.index == task.avoid:
                worker = self._other_than(worker, task)
            if worker:
                yield worker, task

    def _best(self, task: PendingTask, others: Container[int] = ()) -> Candidate | None:
        """With no reply to wait for, even a slow worker is better than none."""
        holders = task.holders.values()

        def unfit(index: int) -> object:
            return (it := self.workers[index]).excluded or index in others or it in holders

        limit = self.limit(task) if self.awaited else inf
        peer = self._ranking.best(limit, self.misses < _FREE_MISSES, unfit)
        if not peer or (peer.late and any(not holder.failure for holder in holders)):
            return None
        return self.workers[peer.index]

    def _other_than(self, avoided: Candidate, task: PendingTask) -> Candidate | None:
        """The best of the other workers, or the avoided one after all if the rest are slow."""
        other = self._best(task, (avoided.peer.index,))
        if other and not other.peer.is_slow:
            return other
        fit = (it is not avoided and not (it.failure or it.peer.is_slow) for it in self.workers)
        return None if any(fit) else avoided

    def _is_excluded(self, index: int) -> object:
        return self.workers[index].excluded

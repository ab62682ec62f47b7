"""Turns events into instructions. Every task is accepted once, or its job is given up."""

from collections import deque
from collections.abc import Iterable
from math import inf
from operator import attrgetter

from . import events
from .backlog import Backlog, PendingTask
from .events import Event, Failure, Instruction
from .heartbeat import Heartbeat
from .membership import Attempt, Candidate, Peer
from .placement import Ranking
from .stragglers import Margin
from .turnaround import Speed

PATIENCE = 20.0
"""Seconds to wait, with no worker left, for one to come back."""

_LOST = Failure("keeps losing tasks", "look at its log, and at its free memory")
_WAITING = attrgetter("waiting")


class Scheduler:
    """A job begins with its first task. Jobs share the workers' credit, and take it in turns."""

    def __init__(self, workers: int) -> None:
        self.peers = [Peer(index) for index in range(workers)]
        self._jobs: dict[int, Backlog] = {}
        self._last_attempt = 0
        self._heartbeat, self._ranking = Heartbeat(self.peers), Ranking(self.peers)
        self._margin = Margin()
        self._out: list[Instruction] = []

    @property
    def alarm(self) -> float:
        """The time at which a task will be late, so that a `Tick` is wanted. It may be infinite."""
        return min([backlog.alarm() for backlog in self._jobs.values()], default=inf)

    def forget_speeds(self) -> None:
        """Treat the next job as the first."""
        for peer in self.peers:
            peer.speed, peer.last_attempt = Speed(), 0
        self._ranking.rebuild()
        self._margin.factor = 1.0

    def recover(self) -> None:
        """Rebuild what an exception in `handle`, such as Ctrl-C's, may have left half changed."""
        for peer in self.peers:
            peer.late.intersection_update(peer.attempts)
        self._heartbeat.rebuild()
        self._ranking.rebuild()

    def outstanding(self, job: int) -> bool:
        """Whether a reply to one of a job's attempts may yet come."""
        return bool((backlog := self._jobs.get(job)) and backlog.outstanding)

    def end_job(self, job: int) -> bool:
        """Forget a job's tasks, and say whether any attempt was never answered.

        Its number must not be used again.
        """
        return bool((backlog := self._jobs.pop(job, None)) and backlog.unanswered)

    def handle(self, event: Event, now: float) -> list[Instruction]:
        self._out = []
        match event:
            case events.Finished():
                self._finished(self.peers[event.worker], event.attempt, event.busy, now)
            case events.Submitted():
                self._submitted(event)
            case events.Tick():
                self._tick(now)
            case events.Ponged():
                self._ponged(self.peers[event.worker], event)
            case events.Deferred(worker, number):
                if self._answered(self.peers[worker], number):
                    self._heartbeat.back_off(self.peers[worker], now)
            case events.Refused(worker, number, failure):
                if answered := self._answered(self.peers[worker], number):
                    answered[0].workers[worker].excluded = failure
                    self._go_on_without(answered[0], worker)
            case events.Garbled(worker, number, failure):
                self._garbled(self.peers[worker], number, failure, now)
            case events.Unsent(worker, number):
                self._drop(self.peers[worker], number)
            case events.Joined():
                self.peers.append(peer := Peer(len(self.peers)))
                self._heartbeat.ping_at(peer, now)
                for backlog in self._jobs.values():
                    backlog.workers.append(Candidate(peer))
            case events.Connected(worker):
                self._ping(self.peers[worker], now)
            case events.Disconnected(worker, failure, permanent):
                self._disconnected(self.peers[worker], failure, permanent)
            case events.Barred(worker, failure):
                self._bar(self.peers[worker], failure)
            case events.Unbarred(worker):
                self.peers[worker].unbar()
        if (index := getattr(event, "worker", None)) is not None:
            self._ranking.update(self.peers[index])
        if any(map(_WAITING, self._jobs.values())):
            self._place(now)
        return self._out

    def _submitted(self, event: events.Submitted) -> None:
        if not (backlog := self._jobs.get(event.job)):
            backlog = Backlog(
                event.job, self.peers, self._ranking, self._margin, self._last_attempt
            )
            self._jobs[event.job] = backlog
        backlog.add(event)

    def _finished(self, peer: Peer, number: int, busy: float, now: float) -> None:
        attempt, was_late = peer.attempts.get(number), number in peer.late
        answered = self._answered(peer, number, requeue=peer.barred)
        if not attempt or peer.barred:
            return
        task = answered and answered[0].tasks.pop(attempt.task, None)
        usual, unestimated = attempt.usual, not attempt.usual.alone
        usual.record(peer.speed, now - attempt.sent, attempt.size, attempt.rounds, bool(task))
        self._ranking.timed(peer, self._last_attempt)
        if answered:
            (backlog := answered[0]).workers[peer.index].succeeded()
            if task:
                backlog.finished(task)
                backlog.congestion.record(attempt.sent, now, busy, backlog.awaited + 1)
                if unestimated:
                    backlog.deadlines.reconsider()
                if was_late:
                    backlog.await_again(peer)
                if task.holders and not attempt.duplicates:
                    self._margin.backup_lost()
                elif task.holders:
                    self._margin.backup_won()
                self._out.append(events.Accept(attempt.task, attempt.sent, task.attempts))

    def _garbled(self, peer: Peer, number: int, failure: Failure, now: float) -> None:
        """One odd reply does not cost a working worker its place, whatever version it claims."""
        if number in peer.attempts:
            self._lose(peer, [number], failure)
        elif peer.down and isinstance(failure, events.OtherProtocol):
            self._disconnected(peer, failure, permanent=True)
        else:  # The next pong tells which task, if any, the reply was meant for.
            self._heartbeat.ping_at(peer, min(peer.next_ping, now))

    def _ponged(self, peer: Peer, pong: events.Ponged) -> None:
        if pong.serial < peer.first_serial:
            return
        peer.ponged(pong.cores)
        earlier = [number for number, it in peer.attempts.items() if it.after_ping < pong.serial]
        if lost := set(earlier).difference(pong.held):
            self._lose(peer, lost, _LOST)

    def _disconnected(self, peer: Peer, failure: Failure, permanent: bool) -> None:
        was_up = not peer.down
        peer.disconnected(failure, permanent)
        self._lose(peer, list(peer.attempts), _LOST)
        if was_up:
            for backlog in self._jobs.values():
                self._go_on_without(backlog, peer.index)

    def _bar(self, peer: Peer, failure: Failure) -> None:
        peer.bar(failure)
        for backlog in self._jobs.values():
            backlog.workers[peer.index].warned = True  # Whoever barred it says why.
            self._go_on_without(backlog, peer.index)

    def _tick(self, now: float) -> None:
        waited = self._heartbeat.tick(now)
        for peer in self._heartbeat.fallen_silent():
            self._ranking.update(peer)
            for backlog in self._jobs.values():
                self._go_on_without(backlog, peer.index)
        for peer in self._heartbeat.to_ping(now):
            self._ping(peer, now)
        for peer in self._heartbeat.backoffs_ended(now):
            self._ranking.update(peer)
        for backlog in self._jobs.values():
            self._tick_job(backlog, waited, now)

    def _tick_job(self, backlog: Backlog, waited: float, now: float) -> None:
        workers = backlog.workers
        backlog.requeue_late(now)
        if not backlog.tasks or backlog.served:
            backlog.unserved_for = 0.0
            return
        backlog.unserved_for += waited
        if backlog.unserved_for > PATIENCE or all(it.excluded or it.peer.failed for it in workers):
            self._give_up(backlog, workers)

    def _answered(
        self, peer: Peer, number: int, requeue: bool = True
    ) -> tuple[Backlog, Attempt] | None:
        """What a reply settles, unless it is doubled, unknown, or for a job that has ended."""
        peer.heard()
        if dropped := self._drop(peer, number, requeue):
            dropped[0].unanswered -= dropped[1].writes
        return dropped

    def _lose(self, peer: Peer, numbers: Iterable[int], failure: Failure) -> None:
        """Attempts that are lost together count as one fault in each of their jobs."""
        dropped = [self._drop(peer, number) for number in numbers]
        for backlog in dict.fromkeys(each[0] for each in dropped if each):
            backlog.workers[peer.index].count_fault(failure)
            if backlog.workers[peer.index].excluded:
                self._go_on_without(backlog, peer.index)

    def _drop(
        self, peer: Peer, number: int, requeue: bool = True
    ) -> tuple[Backlog, Attempt] | None:
        """Return an attempt's credit to its worker, and its task to the queue."""
        attempt, awaited = peer.attempts.pop(number, None), number not in peer.late
        peer.late.discard(number)
        if attempt is None or not (backlog := self._jobs.get(attempt.job)):
            return None
        backlog.outstanding -= attempt.writes
        backlog.awaited -= awaited
        if task := backlog.tasks.get(attempt.task):
            task.holders.pop(number, None)
            if requeue:
                backlog.enqueue(attempt.task)
        return backlog, attempt

    def _go_on_without(self, backlog: Backlog, index: int) -> None:
        worker = backlog.workers[index]
        backlog.requeue(worker.peer)
        if worker.failure and backlog.tasks and not worker.warned and backlog.served:
            worker.warned = True
            self._out.append(events.Warn(backlog.job, index, worker.failure))

    def _place(self, now: float) -> None:
        """One task from each job in turn, beginning with the job that has waited longest."""
        backlogs = sorted(filter(_WAITING, self._jobs.values()), key=attrgetter("last_attempt"))
        turns = deque([(backlog, backlog.waiting_tasks()) for backlog in backlogs])
        while turns:
            backlog, choices = turn = turns.popleft()
            if choice := next(choices, None):
                worker, task = choice
                if worker.failure:
                    self._give_up(backlog, [worker])
                    continue
                self._send(backlog, worker, task, now)
                if backlog.waiting:
                    turns.append(turn)

    def _send(self, backlog: Backlog, worker: Candidate, task: PendingTask, now: float) -> None:
        self._last_attempt += 1
        backlog.sent(task, worker, self._last_attempt, now)
        self._out.append(events.Send(worker.peer.index, self._last_attempt, task.number))

    def _ping(self, peer: Peer, now: float) -> None:
        self._out.append(events.SendPing(peer.index, self._heartbeat.ping(peer, now)))

    def _give_up(self, backlog: Backlog, workers: Iterable[Candidate]) -> None:
        backlog.tasks.clear()
        backlog.waiting.clear()
        failures = {it.peer.index: it.failure for it in workers if it.failure}
        self._out.append(events.GiveUp(backlog.job, failures))

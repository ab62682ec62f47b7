"""Turns events into instructions. Every task is accepted once, or the job is given up."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from . import events, placement
from .events import Event, Instruction, Trouble
from .membership import SILENT, Attempt, Peer

PATIENCE = 20.0
"""Seconds to wait, with no worker left, for one to come back."""

_REST = 0.05
_LEAST_SIZE = 4096  # Below this, a task's time is all overhead.
_LOST = Trouble("keeps losing tasks", "look at its log, and at its free memory")


@dataclass(slots=True)
class _Task:
    size: int
    pin: int | None
    seat: int | None
    holders: set[int] = field(default_factory=set)
    """The workers that are still expected to return it."""
    attempts: int = 0
    last_sent: float = 0.0


class Scheduler:
    def __init__(self, workers: int) -> None:
        self.peers = [Peer(index) for index in range(workers)]
        self._tasks: dict[int, _Task] = {}  # Oldest first.
        self._seats = placement.Seats()
        self._attempts = 0
        self._last_tick = 0.0
        self._out: list[Instruction] = []
        self._unanswered: set[int] = set()
        self._warned: set[int] = set()
        self._deserted_since: float | None = None

    @property
    def outstanding(self) -> bool:
        """Whether a reply to one of this job's attempts may yet come."""
        return any(number in self._unanswered for peer in self.peers for number in peer.attempts)

    def end_job(self) -> bool:
        """Forget all tasks, and say whether any attempt was never answered."""
        unanswered = bool(self._unanswered)
        self._tasks, self._unanswered, self._warned, self._deserted_since = {}, set(), set(), None
        self._seats = placement.Seats()
        for peer in self.peers:
            peer.begin_job()
        return unanswered

    def handle(self, event: Event, now: float) -> list[Instruction]:
        self._out = []
        match event:
            case events.Submitted(task, size, pin, seat):
                self._tasks[task] = _Task(max(size, _LEAST_SIZE), pin, seat)
            case events.Finished(worker, attempt):
                self._finished(self.peers[worker], attempt, now)
            case events.Deferred(worker, attempt):
                self._answered(self.peers[worker], attempt)
                self.peers[worker].resting_until = now + _REST
            case events.Refused(worker, attempt, trouble):
                self._refused(self.peers[worker], attempt, trouble)
            case events.Garbled(worker, attempt, trouble):
                self._garbled(self.peers[worker], attempt, trouble, now)
            case events.Ponged():
                self._ponged(self.peers[event.worker], event)
            case events.Connected(worker):
                self._ping(self.peers[worker], now)
            case events.Disconnected(worker, trouble, lasting):
                self._disconnected(self.peers[worker], trouble, lasting)
            case events.Tick():
                self._tick(now)
        self._place(now)
        return self._out

    def _answered(self, peer: Peer, number: int) -> Attempt | None:
        peer.heard()
        if number in peer.attempts:
            self._unanswered.discard(number)
        return self._drop(peer, number)

    def _drop(self, peer: Peer, number: int) -> Attempt | None:
        attempt = peer.attempts.pop(number, None)
        if attempt and attempt.task in self._tasks:
            self._tasks[attempt.task].holders.discard(peer.index)
        return attempt

    def _finished(self, peer: Peer, number: int, now: float) -> None:
        this_job = number in self._unanswered
        if (attempt := self._answered(peer, number)) and this_job:
            peer.succeeded(attempt, now)
            if task := self._tasks.pop(attempt.task, None):
                self._seats.served(task.seat, peer)
                self._out.append(events.Accept(attempt.task, attempt.sent, task.attempts))

    def _refused(self, peer: Peer, number: int, trouble: Trouble) -> None:
        this_job = number in self._unanswered
        if self._answered(peer, number) and this_job:
            peer.barred = trouble
            self._give_up_on(peer)

    def _garbled(self, peer: Peer, number: int, trouble: Trouble, now: float) -> None:
        if self._drop(peer, number):
            self._strike(peer, trouble)
        else:  # The next pong tells which task, if any, the reply was meant for.
            peer.next_ping = min(peer.next_ping, now)

    def _ponged(self, peer: Peer, pong: events.Ponged) -> None:
        peer.heard()
        peer.down, peer.cores = None, pong.cores
        lost = [
            number
            for number, attempt in peer.attempts.items()
            if attempt.after_ping < pong.serial and number not in pong.held
        ]
        for number in lost:
            self._drop(peer, number)
        if lost:
            self._strike(peer, _LOST)

    def _disconnected(self, peer: Peer, trouble: Trouble, lasting: bool) -> None:
        was_up, peer.down, peer.lasting = not peer.down, trouble, lasting
        if peer.attempts:
            peer.strike(_LOST)
        for number in list(peer.attempts):
            self._drop(peer, number)
        if was_up:
            self._give_up_on(peer)

    def _strike(self, peer: Peer, trouble: Trouble) -> None:
        peer.strike(trouble)
        if peer.barred:
            self._give_up_on(peer)

    def _give_up_on(self, peer: Peer) -> None:
        """Let its tasks go elsewhere. Should it answer after all, the answer still counts."""
        for task in self._tasks.values():
            task.holders.discard(peer.index)
        others = any(not other.trouble for other in self.peers)
        if peer.trouble and others and self._tasks and peer.index not in self._warned:
            self._warned.add(peer.index)
            self._out.append(events.Warn(peer.index, peer.trouble))

    def _ping(self, peer: Peer, now: float) -> None:
        self._out.append(events.SendPing(peer.index, peer.ping(now)))

    def _tick(self, now: float) -> None:
        # Time in which nobody drove the scheduler, as while a pipe was empty, is not waiting.
        away, self._last_tick = now - self._last_tick > 1, now
        for peer in self.peers:
            if peer.fell_silent(now):
                peer.down, peer.lasting = SILENT, False
                self._give_up_on(peer)
            if now >= peer.next_ping:
                self._ping(peer, now)
        if not self._tasks or any(not peer.trouble for peer in self.peers):
            self._deserted_since = None
            self._repeat_overdue(now)
        elif self._deserted_since is None or away:
            self._deserted_since = now
        elif now - self._deserted_since > PATIENCE or all(peer.hopeless for peer in self.peers):
            self._give_up(self.peers)

    def _place(self, now: float) -> None:
        for number, task in self._tasks.items():
            if task.holders:
                continue
            if task.pin is None and task.seat is not None:
                if peer := self._seats.take(task.seat, self.peers, now):
                    self._send(peer, number, now)
            elif task.pin is None:
                if not (peer := placement.best(self.peers, now)):
                    return
                self._send(peer, number, now)
            elif (peer := self.peers[task.pin]).trouble:
                self._give_up([peer])
                return
            elif peer.has_room(now):
                self._send(peer, number, now)

    def _repeat_overdue(self, now: float) -> None:
        for number, task in self._tasks.items():
            if task.pin is None and task.holders:
                if not (idle := placement.best((p for p in self.peers if not p.attempts), now)):
                    return
                if placement.overdue(idle, task.size, now - task.last_sent, len(task.holders)):
                    self._send(idle, number, now)

    def _send(self, peer: Peer, number: int, now: float) -> None:
        task = self._tasks[number]
        task.holders.add(peer.index)
        task.attempts, task.last_sent = task.attempts + 1, now
        peer.last_attempt = self._attempts = self._attempts + 1
        peer.attempts[self._attempts] = Attempt(number, task.size, now, peer.serial)
        self._unanswered.add(self._attempts)
        self._out.append(events.Send(peer.index, self._attempts, number))

    def _give_up(self, peers: Iterable[Peer]) -> None:
        self._tasks.clear()
        self._out.append(
            events.GiveUp({peer.index: peer.trouble for peer in peers if peer.trouble})
        )

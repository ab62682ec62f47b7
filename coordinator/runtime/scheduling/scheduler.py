"""Turns events into instructions. Every task is accepted once, or the job is given up."""

from collections.abc import Iterable

from . import events, placement
from .events import Event, Failure, Instruction
from .membership import Attempt, Peer

PATIENCE = 20.0
"""Seconds to wait, with no worker left, for one to come back."""

LONGEST_TICK = 1.0
"""In a longer gap between ticks nobody was listening, as while a pipe was empty."""

_LEAST_SIZE = 4096  # Below this, a task's time is all overhead.
_LOST = Failure("keeps losing tasks", "look at its log, and at its free memory")


class _Task:
    __slots__ = ("affinity", "attempts", "holders", "last_sent", "pin", "size")

    def __init__(self, size: int, pin: int | None, affinity: int | None) -> None:
        self.size, self.pin, self.affinity = max(size, _LEAST_SIZE), pin, affinity
        self.holders: set[Peer] = set()
        self.attempts, self.last_sent = 0, 0.0

    def running(self) -> int:
        """How many workers are expected to return it. Should another answer, that counts too."""
        return len([peer for peer in self.holders if not peer.failure])


class Scheduler:
    def __init__(self, workers: int) -> None:
        self.peers = [Peer(index) for index in range(workers)]
        self._last_attempt = 0
        self._last_tick = 0.0
        self._out: list[Instruction] = []
        self._begin_job()

    @property
    def outstanding(self) -> bool:
        """Whether a reply to one of this job's attempts may yet come."""
        return any(number in self._unanswered for peer in self.peers for number in peer.attempts)

    def end_job(self) -> bool:
        """Forget all tasks, and say whether any attempt was never answered."""
        unanswered = bool(self._unanswered)
        self._begin_job()
        return unanswered

    def handle(self, event: Event, now: float) -> list[Instruction]:
        self._out = []
        match event:
            case events.Submitted():
                self._tasks[event.task] = _Task(event.size, event.pin, event.affinity)
                self._waiting.add(event.task)
            case events.Finished():
                self._finished(self.peers[event.worker], event.attempt, now)
            case events.Tick():
                self._tick(now)
            case events.Ponged():
                self._ponged(self.peers[event.worker], event)
            case events.Deferred(worker, number):
                if self._answered(self.peers[worker], number):
                    self.peers[worker].rest(now)
            case events.Refused(worker, number, failure):
                if self._answered(self.peers[worker], number):
                    self.peers[worker].excluded = failure
                    self._go_on_without(self.peers[worker])
            case events.Garbled(worker, number, failure):
                self._garbled(self.peers[worker], number, failure, now)
            case events.Connected(worker):
                self._ping(self.peers[worker], now)
            case events.Disconnected(worker, failure, permanent):
                self._disconnected(self.peers[worker], failure, permanent)
        if self._waiting:
            self._place(now)
        return self._out

    def _begin_job(self) -> None:
        self._tasks: dict[int, _Task] = {}  # Unfinished, oldest first.
        self._waiting: set[int] = set()  # Those that may have nobody running them.
        self._unanswered: set[int] = set()  # This job's attempts, even those taken for lost.
        self._warned: set[Peer] = set()
        self._seats = placement.Seats()
        self._untried = placement.Untried(self.peers)
        self._deserted_for = 0.0
        for peer in self.peers:
            peer.begin_job()

    def _finished(self, peer: Peer, number: int, now: float) -> None:
        if attempt := self._answered(peer, number):
            peer.succeeded(attempt, now)
            if task := self._tasks.pop(attempt.task, None):
                self._waiting.discard(attempt.task)
                if task.affinity is not None:
                    self._seats.served(task.affinity, peer)
                self._out.append(events.Accept(attempt.task, attempt.sent, task.attempts))

    def _garbled(self, peer: Peer, number: int, failure: Failure, now: float) -> None:
        if number in peer.attempts:
            self._lose(peer, [number], failure)
        else:  # The next pong tells which task, if any, the reply was meant for.
            peer.next_ping = min(peer.next_ping, now)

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
            self._go_on_without(peer)

    def _tick(self, now: float) -> None:
        waited, self._last_tick = min(now - self._last_tick, LONGEST_TICK), now
        for peer in self.peers:
            if peer.fell_silent(waited):
                self._go_on_without(peer)
            if now >= peer.next_ping:
                self._ping(peer, now)
            peer.forget_old_pace(now)
        if not self._tasks or any(not peer.failure for peer in self.peers):
            self._deserted_for = 0.0
            self._repeat_overdue(now)
            return
        self._deserted_for += waited
        if self._deserted_for > PATIENCE or all(peer.failed for peer in self.peers):
            self._give_up(self.peers)

    def _answered(self, peer: Peer, number: int) -> Attempt | None:
        """The attempt that a reply settles, unless it is doubled, unknown or an earlier job's."""
        peer.heard()
        if (attempt := self._drop(peer, number)) is not None:
            self._unanswered.remove(number)
        return attempt

    def _lose(self, peer: Peer, numbers: Iterable[int], failure: Failure) -> None:
        """Attempts that are lost together count as one fault."""
        dropped = [self._drop(peer, number) for number in numbers]
        if any(dropped):
            peer.strike(failure)
            if peer.excluded:
                self._go_on_without(peer)

    def _drop(self, peer: Peer, number: int) -> Attempt | None:
        """Return an attempt's credit to its worker, and the attempt itself if it is this job's."""
        attempt = peer.attempts.pop(number, None)
        if attempt is None or number not in self._unanswered:
            return None
        if task := self._tasks.get(attempt.task):
            task.holders.discard(peer)
            self._waiting.add(attempt.task)
        return attempt

    def _go_on_without(self, peer: Peer) -> None:
        self._waiting.update(it.task for it in peer.attempts.values() if it.task in self._tasks)
        others = any(not other.failure for other in self.peers)
        if peer.failure and others and self._tasks and peer not in self._warned:
            self._warned.add(peer)
            self._out.append(events.Warn(peer.index, peer.failure))

    def _place(self, now: float) -> None:
        for number in sorted(self._waiting):
            task = self._tasks[number]
            if task.holders and task.running():
                self._waiting.remove(number)
            elif task.pin is not None:
                if (pinned := self.peers[task.pin]).failure:
                    self._give_up([pinned])
                    return
                if pinned.has_room(now):
                    self._send(pinned, number, now)
            elif task.affinity is not None:
                if peer := self._seats.take(task.affinity, self.peers, now):
                    self._send(peer, number, now)
            elif peer := self._untried.take(now) or placement.best(
                self.peers, len(self._tasks), now
            ):
                self._send(peer, number, now)
            else:
                return

    def _repeat_overdue(self, now: float) -> None:
        idle = placement.idlest(self.peers, now)
        for number, task in self._tasks.items():
            if not idle:
                return
            running = task.running() if task.pin is None else 0
            if running and placement.overdue(idle, task.size, now - task.last_sent, running):
                self._send(idle, number, now)
                idle = placement.idlest(self.peers, now)

    def _send(self, peer: Peer, number: int, now: float) -> None:
        task = self._tasks[number]
        self._waiting.discard(number)
        task.holders.add(peer)
        task.attempts, task.last_sent = task.attempts + 1, now
        attempt = peer.last_attempt = self._last_attempt = self._last_attempt + 1
        peer.attempts[attempt] = Attempt(number, task.size, now, peer.serial)
        self._unanswered.add(attempt)
        self._out.append(events.Send(peer.index, attempt, number))

    def _ping(self, peer: Peer, now: float) -> None:
        self._out.append(events.SendPing(peer.index, peer.ping(now)))

    def _give_up(self, peers: Iterable[Peer]) -> None:
        self._tasks.clear()
        self._waiting.clear()
        failures = {peer.index: peer.failure for peer in peers if peer.failure}
        self._out.append(events.GiveUp(failures))

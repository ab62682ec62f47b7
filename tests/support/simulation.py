"""The scheduler in a model cluster, with a fake clock. Every instruction is checked as it comes.

The model never looks inside the scheduler, and takes its times from docs/faults.md.
"""

import heapq
import random
from collections import Counter
from itertools import count
from math import ceil, inf

from counterchain.coordinator.runtime.scheduling import events
from counterchain.coordinator.runtime.scheduling.scheduler import Scheduler

SILENCE, PATIENCE = 10, 20
NOTICED = 5
"""Seconds within which a ping goes out and is answered, even at the coarsest ticks."""
HANG = 1000
SIZE = 1 << 20
FAILURE = events.Failure("is in trouble")


class Worker:
    """A worker and its link. Each fault is a method that takes how long it lasts."""

    def __init__(self, world, index, seconds, cores):
        self.world, self.index, self.seconds, self.cores = world, index, seconds, cores
        self.connection = None
        self.owed, self.held, self.free_at = set(), set(), [0.0] * cores
        self.frozen_until = self.busy_until = 0.0
        self.backlog = []
        self.attitude = None
        self.tricks = []
        self.blameless = True
        self.corrupts = self.barred = False
        self.able_since, self.able_until = inf, -inf

    def connect(self):
        if self.connection is None:
            self.connection = object()
            self._take_stock()
            self.world.tell(events.Connected(self.index))

    def kill(self, seconds):
        if self.connection:
            self.connection, self.blameless = None, False
            self.owed, self.held, self.free_at = set(), set(), [0.0] * self.cores
            self._take_stock()
            self.world.tell(events.Disconnected(self.index, FAILURE))
            self.world.after(seconds, self.connect)

    def freeze(self, seconds):
        self.frozen_until, self.blameless = max(self.frozen_until, self.world.now + seconds), False
        self._take_stock()
        self.world.after(seconds, self._thaw)

    def cut(self, seconds):
        """TCP rides out a short cut, and gives up on a long one."""
        self.freeze(seconds)
        if seconds > 15:
            self.world.after(15, self.kill, seconds - 15)

    def slow(self, _):
        self.seconds = min(10 * self.seconds, 2 * SILENCE)

    def crowd(self, seconds):
        self.busy_until = self.world.now + min(seconds, 40)

    def refuse(self, _):
        self._turn(events.Refused)

    def lie(self, _):
        self._turn(events.Garbled)

    def corrupt(self, _):
        """Its replies look good, and fail their check once they have been accepted."""
        self.corrupts = True

    def bar(self):
        self.barred = True
        self._turn(lambda index, attempt, _: events.Finished(index, attempt))
        self.world.tally["barred"] += 1
        self.world.tell(events.Barred(self.index, FAILURE))

    def spoil_reply(self, _):
        self.tricks.append(self.world.random.choice(["late", "twice", "lost", "noise", "size"]))

    def send(self, receive, number):
        if self.connection:
            self._later(self.world.latency, receive, number)

    def take_ping(self, serial):
        self._reply(events.Ponged(self.index, serial, tuple(self.held), self.cores))

    def take_task(self, attempt):
        now = self.world.now
        if now < self.busy_until:
            self.owed.remove(attempt)
            self._reply(events.Deferred(self.index, attempt))
        else:
            self.held.add(attempt)
            done = max(now, self.free_at[0]) + self.seconds
            heapq.heapreplace(self.free_at, done)
            self._later(done - now, self._finish, attempt)

    def _finish(self, attempt):
        self.held.remove(attempt)
        self.owed.remove(attempt)
        reply = events.Finished(self.index, attempt)
        if self.attitude:
            reply = self.attitude(self.index, attempt, FAILURE)
        match self.tricks.pop() if self.tricks else None:
            case None:
                self._reply(reply)
            case "late":
                self._reply(reply, self.world.random.uniform(0, 4))
            case "twice":
                self._reply(reply)
                self._reply(reply, self.world.random.uniform(0, 4))
            case "noise":
                self._reply(events.Garbled(self.index, 0, FAILURE))
            case "size":
                self._reply(events.Garbled(self.index, attempt, FAILURE))

    def _reply(self, event, delay=0.0):
        """What has left still arrives, even after news of the worker's death."""
        self.world.after(self.world.latency + delay, self.world.hear, event)

    def _later(self, seconds, action, number):
        self.world.after(seconds, self._act, self.connection, action, number)

    def _act(self, connection, action, number):
        if self.world.now < self.frozen_until or self.backlog:
            self.backlog.append((connection, action, number))
        elif connection is self.connection:
            action(number)

    def _thaw(self):
        self._take_stock()
        backlog, self.backlog = self.backlog, []
        for step in backlog:
            self._act(*step)

    def _turn(self, attitude):
        self.attitude, self.blameless = attitude, False
        self._take_stock()

    def _take_stock(self):
        now = self.world.now
        if self.connection and now >= self.frozen_until and not self.attitude:
            self.able_since = min(self.able_since, now)
        else:
            if now - self.able_since > NOTICED:
                self.able_until = now
            self.able_since = inf


class World:
    def __init__(self, workers, *, seed=0, tick=0.02, latency=0.001):
        """`workers` gives each one's seconds for a task, and its cores. None is connected yet."""
        self.random, self.now, self.latency = random.Random(seed), 0.0, latency
        self.workers = [Worker(self, index, *each) for index, each in enumerate(workers)]
        self.scheduler = Scheduler(len(workers))
        self.tally = Counter()
        self.done_by = Counter()
        self._agenda, self._order, self._numbers = [], count(), count(1)
        self._tick_seconds, self._last_heard = tick, 0.0
        self._attempts, self._pins = {}, {}
        self._gave_up = False
        self.after(tick, self._tick)

    def after(self, seconds, action, *arguments):
        heapq.heappush(self._agenda, (self.now + seconds, next(self._order), action, arguments))

    def start(self, *absent):
        """Connect all workers but these, and let them answer."""
        for worker in self.workers:
            if worker.index not in absent:
                worker.connect()
                worker.able_since = -NOTICED  # The coordinator knows of it from the start.
        while self.now <= 2 * self.latency:
            self._step()
        return self

    def job(self, tasks, window=32, pinned=False, affinities=0, abandon_after=inf):
        """Run tasks whose results are needed in order. Return the seconds, or None on failure."""
        started = self._last_heard = self.now
        self._gave_up, pending, job = False, [], next(self._numbers)
        while (tasks or pending) and not self._gave_up and self.now < started + abandon_after:
            assert self.now < started + HANG, "the job hangs"
            if pending and pending[0] not in self._pins:
                del pending[0]
            elif tasks and len(pending) < window:
                tasks -= 1
                pending.append(task := next(self._numbers))
                pin = self._pins[task] = task % len(self.workers) if pinned else None
                self.tell(
                    events.Submitted(
                        job, {task: SIZE}, pin, task % affinities if affinities else None
                    )
                )
            else:
                self._step()
        self._pins.clear()
        self.scheduler.end_job(job)
        return None if tasks or pending else self.now - started

    def hear(self, event):
        self._last_heard = self.now
        self.tell(event)

    def tell(self, event):
        caught = None
        for instruction in self.scheduler.handle(event, self.now):
            match instruction:
                case events.SendPing(index, serial):
                    self.workers[index].send(self.workers[index].take_ping, serial)
                case events.Send(index, attempt, task):
                    self._send(self.workers[index], attempt, task)
                case events.Accept(task, _, attempts):
                    self._accept(event, task, attempts)
                    caught = (worker := self.workers[event.worker]).corrupts and worker
                case events.Warn(_, index):
                    assert not self.workers[index].blameless, "a live worker was taken for dead"
                case events.GiveUp(_, failures):
                    self._give_up(failures)
        if caught:
            caught.bar()

    def _step(self):
        self.now, _, action, arguments = heapq.heappop(self._agenda)
        action(*arguments)

    def _tick(self):
        self.after(self._tick_seconds, self._tick)
        self.tell(events.Tick())
        if self._pins and self.now - self._last_heard > SILENCE + PATIENCE + NOTICED:
            raise AssertionError("it waits past the stated time")

    def _send(self, worker, attempt, task):
        assert task in self._pins, "a finished task was sent"
        assert self._pins[task] in (None, worker.index), "a pinned task moved"
        assert not worker.barred, "a barred worker was sent a task"
        assert attempt not in self._attempts, "an attempt's number was used again"
        self._attempts[attempt] = worker.index, task
        if worker.connection:
            worker.owed.add(attempt)
        assert len(worker.owed) <= ceil(1.5 * worker.cores), "a worker's credit was exceeded"
        worker.send(worker.take_task, attempt)

    def _accept(self, event, task, attempts):
        assert isinstance(event, events.Finished), "a task was accepted without a good reply"
        assert self._attempts[event.attempt] == (event.worker, task), "another's reply was accepted"
        assert task in self._pins, "a task was accepted twice, or after its job"
        assert not self.workers[event.worker].barred, "a barred worker's reply was accepted"
        del self._pins[task]
        self.done_by[event.worker] += 1
        self.tally["retried"] += attempts > 1

    def _give_up(self, failures):
        if set(self._pins.values()) & set(failures):
            assert not any(self.workers[index].blameless for index in failures), "for no reason"
        else:
            assert len(failures) == len(self.workers), "it gave up without naming every worker"
            for worker in self.workers:
                assert self.now - worker.able_since < NOTICED, "it gave up with a worker left"
                patient = worker.attitude or self.now - worker.able_until > PATIENCE - 1
                assert patient, "it gave up early"
        self._gave_up = True
        self._pins.clear()
        self.tally["gave up"] += 1


FAULTS = ["kill", "freeze", "cut", "spoil_reply"] * 3 + [
    "slow",
    "crowd",
    "refuse",
    "lie",
    "corrupt",
]


def run_schedule(seed):
    """Two jobs on a random cluster, under random faults. Returns a tally of what happened."""
    draw = random.Random(seed)
    shapes = [(draw.uniform(0.1, 1), draw.choice([1, 1, 2, 3])) for _ in range(draw.randint(1, 4))]
    world = World(shapes, seed=seed, tick=1.0, latency=draw.uniform(0.001, 0.2))
    late = [worker for worker in world.workers[1:] if draw.random() < 0.15]
    world.start(*(worker.index for worker in late))
    for worker in late:
        worker.blameless = False
        world.after(draw.uniform(0, 4), worker.connect)
    for _ in range(draw.randint(1, 6)):
        fault = getattr(draw.choice(world.workers), draw.choice(FAULTS))
        seconds = draw.choice([draw.uniform(0, 3), draw.uniform(0, 3), draw.uniform(3, 35), inf])
        world.after(draw.expovariate(0.5), fault, seconds)
    for _ in range(2):
        finished = world.job(
            tasks=draw.randint(1, 9),
            window=draw.randint(1, 8),
            pinned=draw.random() < 0.15,
            affinities=draw.choice([0, 0, 0, 2]),
            abandon_after=draw.uniform(0, 2) if draw.random() < 0.1 else inf,
        )
        world.tally["finished"] += finished is not None
    return world.tally

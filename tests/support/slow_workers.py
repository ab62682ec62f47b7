"""The scheduler on a star of links and workers of any speeds, with a fake clock."""

import heapq
import random
from collections import deque
from itertools import count
from math import inf
from typing import NamedTuple

from counterchain.coordinator.runtime.scheduling import events
from counterchain.coordinator.runtime.scheduling.scheduler import Scheduler
from counterchain.experiments.emulation.star import Direction
from counterchain.experiments.profiles import Profile

TICK = 0.02
HEADER = 200


class Host(NamedTuple):
    speed: float = 1e9
    """Bytes a second on each core."""
    link: float = 1e9
    latency: float = 1e-4
    cores: int = 1


class Job(NamedTuple):
    tasks: int
    size: int = 256 << 10
    window: int = 128
    chains: int = 0
    """If any, a task waits for the one so many before it."""
    affine: bool = False
    shared: bool = False
    """Then no data crosses the links, and a second worker repeats each task."""


class Star:
    def __init__(self, hosts, link=1e9, jitter=0.0, seed=0):
        self.hosts, self.now, self.sent = hosts, 0.0, 0
        self.scheduler, self.done_by = Scheduler(len(hosts)), [0] * len(hosts)
        profile = Profile("star", link=link, worker_link=tuple(host.link for host in hosts))
        self._up, self._down = Direction(profile), Direction(profile)
        self._jitter, self._draw = jitter, random.Random(seed)
        self._agenda, self._numbers, self._next_tick = [], count(1), TICK
        self._free_at = [[0.0] * host.cores for host in hosts]
        self._held = [set() for _ in hosts]
        self._accepted = deque()
        for index, host in enumerate(hosts):
            self._tell(events.Ponged(index, 0, (), host.cores))

    def run(self, job):
        """The seconds for a job whose results are needed in order."""
        self._job, started, number = job, self.now, next(self._numbers)
        places, done, oldest, cut = {}, set(), 0, 0

        def submit(place, avoid=None):
            places[task := next(self._numbers) - (avoid is not None) * 2**60] = place
            affinity = place % job.chains if job.affine else None
            self._tell(events.Submitted(number, {task: job.size}, None, affinity, avoid))

        while oldest < job.tasks:
            assert self.now < started + 10_000, "the job hangs"
            if oldest in done:
                oldest += 1
            elif cut < min(job.tasks, oldest + job.window):
                if not job.chains or cut < job.chains or cut - job.chains in done:
                    submit(cut)
                cut += 1
            elif self._accepted:
                task, worker = self._accepted.popleft()
                if job.shared and task > 0:
                    submit(places[task], avoid=worker)
                    continue
                done.add(place := places[task])
                if job.chains and place + job.chains < cut:
                    submit(place + job.chains)
            else:
                self._step()
        self.scheduler.end_job(number)
        return self.now - started

    def _step(self):
        tick = min(self._next_tick, self.scheduler.alarm)
        other = self._agenda[0][0] if self._agenda else inf
        self.now = max(self.now, min(tick, other, self._up.next_arrival, self._down.next_arrival))
        for direction in self._up, self._down:
            for worker, message in list(direction.arrivals(self.now + 1e-9)):
                self._at(self.now + self.hosts[worker].latency, *message)
        while self._agenda and self._agenda[0][0] <= self.now:
            _, _, action, arguments = heapq.heappop(self._agenda)
            action(*arguments)
        if tick <= self.now:
            self._next_tick = self.now + TICK
            self._tell(events.Tick())

    def _at(self, time, action, *arguments):
        heapq.heappush(self._agenda, (time, next(self._numbers), action, arguments))

    def _tell(self, event):
        for order in self.scheduler.handle(event, self.now):
            match order:
                case events.Send(worker, attempt, _):
                    size = HEADER if self._job.shared else self._job.size
                    self._up.send(self.now, worker, size, (self._run, worker, attempt, size))
                    self.sent += 1
                case events.SendPing(worker, serial):
                    self._up.send(self.now, worker, HEADER, (self._pong, worker, serial))
                case events.Accept(task, _, _):
                    self._accepted.append((task, event.worker))
                    self.done_by[event.worker] += 1

    def _run(self, worker, attempt, size):
        self._held[worker].add(attempt)
        seconds = self._job.size / self.hosts[worker].speed
        seconds *= self._draw.lognormvariate(0, self._jitter)
        free_at = self._free_at[worker]
        heapq.heapreplace(free_at, end := max(self.now, free_at[0]) + seconds)
        self._at(end, self._reply, worker, attempt, size)

    def _reply(self, worker, attempt, size):
        self._held[worker].remove(attempt)
        self._down.send(self.now, worker, size, (self._tell, events.Finished(worker, attempt)))

    def _pong(self, worker, serial):
        pong = events.Ponged(worker, serial, tuple(self._held[worker]), self.hosts[worker].cores)
        self._down.send(self.now, worker, HEADER, (self._tell, pong))


class Scenario(NamedTuple):
    hosts: list[Host]
    sound: list[Host]
    """The same, without the slow ones."""
    link: float
    job: Job

    @property
    def rounds(self):
        """How many times over the job fills all the workers' queues, or its chains."""
        credit = sum((3 * host.cores + 1) // 2 for host in self.hosts)
        return self.job.tasks / (self.job.chains or credit)


def scenario(seed, rounds):
    """Sound workers and slow ones in any order, and a job of about so many rounds."""
    draw = random.Random(seed)
    link = draw.choice([1e8, 1e9, 1e10])
    usual = Host(draw.choice([1e7, 1e8, 1e9]), min(link, 1e9), 1e-4, draw.choice([1, 1, 2, 4]))
    size = draw.choice([256 << 10, 1 << 20])
    sound = [usual] * draw.choice([2, 3, 3, 7])
    hosts = sound[:]
    for _ in range(draw.choice([1, 1, 1, 2, 3])):
        times = draw.choice([1.1, 1.3, 1.6, 2, 3, 5, 10, 50, 1000])
        seconds = size / usual.speed + 16 * size / usual.link
        slow = draw.choice(
            [
                usual._replace(speed=usual.speed / times),
                usual._replace(link=usual.link / times),
                usual._replace(latency=min(2, (times - 1) * seconds / 2)),
            ]
        )
        hosts.insert(draw.choice([0, draw.randint(0, len(hosts))]), slow)
    shape = draw.choice([{}] * 4 + [{"shared": True}, {"chains": 1}, {"chains": 2, "affine": True}])
    window = max((32 << 20) // size, (4 if "shared" in shape else 2) * len(hosts) * usual.cores)
    case = Scenario(hosts, sound, link, Job(1, size, window, **shape))
    return case._replace(job=case.job._replace(tasks=max(1, round(rounds / case.rounds))))

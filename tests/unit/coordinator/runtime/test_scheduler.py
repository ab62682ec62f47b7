"""The scheduler against a model cluster. support/simulation.py holds the invariants."""

from collections import Counter
from math import inf

import pytest
from counterchain.coordinator.runtime.scheduling import events, membership, scheduler
from counterchain.coordinator.runtime.scheduling.scheduler import Scheduler
from support.simulation import FAILURE, SIZE, World, run_schedule


def run_schedules(seeds):
    tally = Counter()
    for seed in seeds:
        try:
            tally += run_schedule(seed)
        except AssertionError as error:
            error.add_note(f"replay it with run_schedule({seed})")
            raise
    return tally


@pytest.mark.parametrize("thousand", range(10))
def test_ten_thousand_fault_schedules(thousand):
    tally = run_schedules(range(1000 * thousand, 1000 * (thousand + 1)))
    assert tally["finished"] > 1000
    assert tally["retried"] > 500
    assert tally["gave up"] > 100
    assert tally["barred"] > 50


def changing(kind, change):
    """A `handle` that misreads one kind of event."""
    handle = Scheduler.handle
    return lambda self, event, now: handle(
        self, change(event) if type(event) is kind else event, now
    )


def accepting_twice(self, peer, number, busy, now, finished=Scheduler._finished):
    if (
        (attempt := peer.attempts.get(number))
        and (backlog := self._jobs.get(attempt.job))
        and attempt.task not in backlog.tasks
    ):
        self._out.append(events.Accept(attempt.task, attempt.sent, 1))
    finished(self, peer, number, busy, now)


def misreading(kind, change):
    return Scheduler, "handle", changing(kind, change)


SABOTAGE = {
    "accepted twice": (Scheduler, "_finished", accepting_twice),
    "without a good reply": misreading(events.Garbled, lambda it: events.Finished(*it[:2])),
    "pinned task moved": misreading(events.Submitted, lambda it: it._replace(pin=None)),
    "exceeded|taken for dead": misreading(events.Ponged, lambda it: it._replace(held=())),
    "hangs": misreading(events.Ponged, lambda it: it._replace(held=range(100))),
    "credit was exceeded": misreading(events.Ponged, lambda it: it._replace(cores=it.cores + 1)),
    "with a worker left": misreading(
        events.Ponged, lambda it: events.Tick() if it.serial > 1 else it
    ),
    "a barred worker": misreading(events.Barred, lambda it: events.Disconnected(*it)),
    "past the stated time": (membership, "SILENCE", 16),
    "gave up early": (scheduler, "PATIENCE", 15),
    "the job hangs": (membership, "MAX_FAULTS", inf),
}


@pytest.mark.parametrize("complaint", SABOTAGE)
def test_the_simulation_catches_a_broken_scheduler(monkeypatch, complaint):
    monkeypatch.setattr(*SABOTAGE[complaint])
    with pytest.raises(AssertionError, match=complaint):
        run_schedules(range(10_000))


def test_work_follows_speed_and_cores():
    world = World([(0.02, 1), (0.01, 1), (0.02, 4)]).start()
    world.job(700)
    assert [world.done_by[n] for n in range(3)] == pytest.approx([100, 200, 400], rel=0.1)


def test_a_late_host_joins_the_job():
    world = World([(0.1, 1), (0.1, 1)]).start(1)
    world.after(5, world.workers[1].connect)
    assert world.job(150) == pytest.approx(10, rel=0.05)


def test_a_task_of_ten_minutes_runs_once():
    world = World([(600, 1)], tick=1).start()
    assert world.job(1) == pytest.approx(600, abs=1)
    assert not world.tally["retried"]


@pytest.mark.parametrize("fast", [1, 3, 7, 15])
@pytest.mark.parametrize("seconds", [0.005, 0.2])
def test_a_worker_ten_times_slower_does_not_stall_the_window(fast, seconds):
    world = World([(seconds, 1)] * (fast + 1), tick=4 * seconds).start()
    world.workers[0].slow(inf)
    without_it = 200 * seconds
    assert world.job(200 * fast) < 1.15 * without_it


def test_a_worker_that_recovers_its_speed_is_used_again():
    world = World([(0.1, 1)] + [(0.01, 1)] * 7).start()
    world.after(0.5, setattr, world.workers[0], "seconds", 0.01)
    world.job(4000)
    assert world.done_by[0] > 50


def test_one_fast_host_does_not_sideline_many_slow_ones():
    world = World([(0.01, 1)] + [(0.04, 1)] * 12).start()
    assert world.job(800) < 1.2 * 800 / (100 + 12 * 25)


def test_a_frozen_workers_tasks_move_long_before_it_is_given_up():
    world = World([(0.01, 1)] * 3).start()
    world.after(0.1, world.workers[0].freeze, inf)
    assert world.job(100) < 1


@pytest.mark.parametrize(("fault", "seconds"), [("kill", 20), ("freeze", 31), ("cut", 31)])
def test_with_no_worker_left_it_gives_up_at_the_stated_time(fault, seconds):
    world = World([(0.1, 1)] * 2).start()
    for worker in world.workers:
        world.after(1.5, getattr(worker, fault), inf)
    assert world.job(100) is None
    assert seconds - 1 < world.now - 1.5 < seconds + 0.1


def test_a_full_worker_is_asked_ever_less_often():
    world = World([(0.1, 1)]).start()
    world.workers[0].crowd(30)
    assert 30 < world.job(1) < 31.2
    assert len(world._attempts) < 40


def test_time_in_which_nobody_listened_is_not_silence():
    lone = Scheduler(1)
    lone.handle(events.Ponged(0, 0, (), 1), 0)
    lone.handle(events.Submitted(1, {1: SIZE}), 0)
    for hour in range(5):
        lone.handle(events.Tick(), 3600 * hour)
    assert not lone.peers[0].down


def test_a_pong_from_a_dead_connection_does_not_revive_its_worker():
    lone = Scheduler(1)
    [ping] = lone.handle(events.Connected(0), 0)
    lone.handle(events.Disconnected(0, FAILURE), 0)
    lone.handle(events.Ponged(0, ping.serial, (), 1), 0)
    assert lone.handle(events.Submitted(1, {1: SIZE}), 0) == []


def test_a_chain_keeps_its_worker_until_that_is_lost():
    scheduler, numbers = Scheduler(3), iter(range(2, 100))
    for worker in range(3):
        scheduler.handle(events.Ponged(worker, 0, (), 4), 0)

    def step(affinity):
        (send,) = scheduler.handle(events.Submitted(1, {next(numbers): 1000}, affinity=affinity), 0)
        scheduler.handle(events.Finished(send.worker, send.attempt), 0)
        return send.worker

    assert [step(affinity) for affinity in (0, 1, 1, 0, 0, 1)] == [0, 1, 1, 0, 0, 1]
    scheduler.handle(events.Disconnected(0, events.Failure("left"), False), 0)
    assert [step(0), step(1)] == [2, 1]
    scheduler.handle(events.Disconnected(1, events.Failure("left"), False), 0)
    assert [step(0), step(1)] == [2, 2]


class OneWorker:
    """A scheduler whose lone worker has credit for two tasks. Task 100 is job 1's, and so on."""

    def __init__(self):
        self.scheduler, self.sent = Scheduler(1), []
        self.tell(events.Ponged(0, 0, (), 1))

    def tell(self, event):
        instructions = self.scheduler.handle(event, 0)
        self.sent += [it for it in instructions if isinstance(it, events.Send)]
        return instructions

    def submit(self, job, count):
        self.tell(events.Submitted(job, {100 * job + n: SIZE for n in range(count)}))

    def finish_one(self):
        send = self.sent.pop(0)
        self.tell(events.Finished(0, send.attempt))
        return send.task // 100


def test_jobs_take_turns_at_the_workers():
    world = OneWorker()
    for job, count in (1, 50), (2, 2), (3, 2):
        world.submit(job, count)
    assert [world.finish_one() for _ in range(9)] == [1, 1, 1, 2, 3, 1, 2, 3, 1]


def test_a_stream_of_new_jobs_does_not_starve_an_old_one():
    world, served = OneWorker(), Counter()
    world.submit(1, 50)
    for job in range(2, 42):
        world.submit(job, 1)
        served[world.finish_one()] += 1
        served[world.finish_one()] += 1
    assert served[1] >= 40


def test_a_refusal_ends_only_its_own_job():
    world = OneWorker()
    world.submit(1, 1)
    world.submit(2, 3)
    world.tell(events.Refused(0, world.sent.pop(0).attempt, FAILURE))
    assert events.GiveUp(1, {0: FAILURE}) in world.tell(events.Tick())
    assert [world.finish_one() for _ in range(3)] == [2, 2, 2]


def test_only_a_job_with_a_lost_attempt_ends_unanswered():
    world = OneWorker()
    world.submit(1, 1)
    world.submit(2, 1)
    world.finish_one()
    assert [world.scheduler.outstanding(job) for job in (1, 2)] == [False, True]
    world.tell(events.Disconnected(0, FAILURE))
    assert not world.scheduler.outstanding(2)
    assert [world.scheduler.end_job(job) for job in (1, 2)] == [False, True]


def test_a_repeat_waits_for_another_worker_while_there_is_one():
    scheduler = Scheduler(2)

    def sent(event):
        return [
            (it.worker, it.task) for it in scheduler.handle(event, 0) if type(it) is events.Send
        ]

    for worker in 0, 1:
        sent(events.Ponged(worker, 0, (), 1))
    assert sent(events.Submitted(1, dict.fromkeys([1, 2, 3], SIZE), avoid=0)) == [(1, 1), (1, 2)]
    assert sent(events.Submitted(1, {4: SIZE})) == [(0, 4)]
    assert sent(events.Barred(1, FAILURE)) == [(0, 1)]


def test_an_events_work_does_not_grow_with_the_tasks_that_wait():
    class Counted(int):
        comparisons = 0

        def __lt__(self, other):
            Counted.comparisons += 1
            return int(self) < int(other)

    def comparisons(tasks):
        world = OneWorker()
        world.tell(events.Submitted(1, {Counted(n): SIZE for n in range(tasks)}))
        Counted.comparisons = 0
        for _ in range(10):
            world.finish_one()
        return Counted.comparisons

    assert comparisons(4096) < 3 * comparisons(64)

"""A slow worker costs little against leaving it out."""

import pytest
from counterchain.coordinator.runtime.scheduling import stragglers
from support.slow_workers import Host, Job, Star, scenario

GOAL = 1.1
SOUND = [Host()] * 3


def costs(hosts, sound, job, link=1e9, seed=0):
    """Of a first job and of the next: how many times as long they take with the slow workers."""
    both = Star(hosts, link, 0.03, seed), Star(sound, link, 0.03, seed)
    return [both[0].run(job) / both[1].run(job) for _ in range(2)]


@pytest.mark.parametrize("place", [0, 3])
@pytest.mark.parametrize("slow", [Host(link=2e7), Host(speed=1e6), Host(latency=0.2)])
def test_one_worker_of_four(slow, place):
    hosts = [*SOUND[:place], slow, *SOUND[place:]]
    assert max(costs(hosts, SOUND, Job(tasks=96))) < GOAL
    assert costs(hosts, SOUND, Job(tasks=8))[1] < GOAL


def test_without_backups_it_costs_much(monkeypatch):
    monkeypatch.setattr(stragglers, "_JITTER", 10.0)
    assert costs([Host(link=2e7), *SOUND], SOUND, Job(tasks=96))[0] > 1.3


def test_a_worker_at_half_speed_still_helps():
    usual = [Host(speed=1e7)] * 3
    assert costs([Host(speed=5e6), *usual], usual, Job(tasks=200))[0] < 0.9


def test_workers_that_are_alike_repeat_next_to_nothing():
    star = Star([Host(speed=1e8)] * 8, jitter=0.1)
    star.run(Job(tasks=1000))
    assert star.sent <= 1010


@pytest.mark.parametrize("seed", range(24))
def test_any_slow_workers_once_they_are_known(seed):
    case = scenario(seed, rounds=16)
    assert costs(case.hosts, case.sound, case.job, case.link, seed)[1] < GOAL

"""The governor on a fake clock, with kernels that take given times."""

from itertools import cycle

import pytest
from counterchain.common.protocol import exchange
from counterchain.common.tasks import execute
from counterchain.worker import governor, host_token
from support.jobs import small_task

LONG = 1 << 16


class Host:
    def __init__(self, monkeypatch, *times):
        self.now, self.times, self.with_token = 0.0, cycle(times), []
        monkeypatch.setattr(governor, "perf_counter", lambda: self.now)
        monkeypatch.setattr(governor, "sleep", self.sleep)
        monkeypatch.setattr(governor, "execute", self.execute)
        self.governor = governor.Governor(None)

    def sleep(self, seconds):
        self.now += seconds

    def execute(self, task):
        with host_token.token() as free:
            self.with_token.append(not free)
        result = execute(task)
        result.compute = next(self.times)
        self.sleep(result.compute)
        return result

    def answer(self, share, arrived=0.0, size=LONG):
        run, payload = exchange.encode_task(small_task(size), 1)
        return self.governor.answer(run._replace(share=share), payload, arrived)


@pytest.fixture(autouse=True)
def own_token(monkeypatch, tmp_path):
    monkeypatch.setenv(host_token.VARIABLE, str(tmp_path))


@pytest.mark.parametrize("seconds", [0.001, 0.00107, 0.003])
def test_the_hold_is_the_tasks_own_time_over_its_share(monkeypatch, seconds):
    host = Host(monkeypatch, seconds)
    result, output = host.answer(0.01)
    assert result.busy == host.now == pytest.approx(100 * seconds)
    assert bytes(output) == bytes(execute(small_task(LONG)).output)
    assert host.with_token == [True] * 2 * governor.MOST_TURNS


def test_cold_runs_and_disturbed_turns_do_not_count(monkeypatch):
    host = Host(monkeypatch, 0.004, 0.003, *[0.0012, 0.001, 0.003, 0.002] * 3)
    assert host.answer(0.01)[0].busy == pytest.approx(0.1)


def test_a_disturbed_first_run_does_not_make_the_pauses_outlast_the_hold(monkeypatch):
    host = Host(monkeypatch, 0.0024, *[0.00007] * 13)
    assert host.answer(0.008)[0].busy == pytest.approx(0.00007 / 0.008)


@pytest.mark.parametrize("slow_turns", range(7))
def test_the_hold_moves_evenly_between_a_cores_two_speeds(monkeypatch, slow_turns):
    host = Host(monkeypatch, *[0.001] * (14 - 2 * slow_turns), *[0.00135] * 2 * slow_turns)
    assert host.answer(0.01)[0].busy == pytest.approx(0.1 + 0.005 * slow_turns)


def test_a_share_near_one_leaves_time_for_a_single_run(monkeypatch):
    host = Host(monkeypatch, 0.01)
    assert host.answer(0.8)[0].busy == pytest.approx(0.0125)
    assert len(host.with_token) == 1


def test_a_share_of_one_takes_no_token_and_no_hold(monkeypatch):
    host = Host(monkeypatch, 0.01)
    host.answer(1.0)
    assert (host.now, host.with_token) == (0, [])


def test_a_short_task_is_held_without_waiting_for_the_token(monkeypatch):
    host = Host(monkeypatch, 0.00001, 0.000002)
    with host_token.token():
        assert host.answer(0.01, size=128)[0].busy == pytest.approx(0.0002)


def test_a_slowed_worker_does_one_task_at_a_time(monkeypatch):
    host = Host(monkeypatch, 0.001)
    _, (second, _) = host.answer(0.01), host.answer(0.01, arrived=0.02)
    assert (second.queued, host.now) == pytest.approx((0.08, 0.2))


def test_a_token_that_is_never_freed_shows_as_an_overrun(monkeypatch):
    host = Host(monkeypatch, 0.001)
    with host_token.token():
        result, _ = host.answer(0.01)
    assert result.compute == 0.001 and 10 < result.busy < 11


def test_a_missing_token_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv(host_token.VARIABLE, str(tmp_path / "absent"))
    assert "absent" in Host(monkeypatch, 0.001).answer(0.01)[0].reason

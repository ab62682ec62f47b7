"""Which thread runs a task, and what its failures do to the pool."""

import threading
from contextlib import closing

import pytest
from counterchain.common.tasks import execute
from counterchain.coordinator.runtime import threads
from support.jobs import check_job, finish, finish_all, small_task


def run_together(count, work, monkeypatch):
    """Run `count` tasks on as many threads. Each does `work` once all of them have begun."""
    together = threading.Barrier(count, timeout=60)

    def meet(task):
        together.wait()
        work()
        return execute(task)

    monkeypatch.setattr(threads, "execute", meet)
    with closing(threads.Threads(count)) as pool:
        finish_all(pool, [small_task(pool.grain) for _ in range(count)])


@pytest.mark.parametrize("count", [2, 3, 8])
def test_the_jobs_own_thread_works_only_as_one_of_two(count, monkeypatch):
    seen = set()
    run_together(count, lambda: seen.add(threading.current_thread()), monkeypatch)
    assert len(seen) == count
    assert (threading.current_thread() in seen) == (count == 2)


def test_a_panic_on_another_thread_ends_the_job(monkeypatch):
    class Panic(BaseException):
        pass

    def panic():
        raise Panic

    with pytest.raises(Panic):
        run_together(3, panic, monkeypatch)


def test_ctrl_c_while_a_thread_starts_leaves_the_pool_usable(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with closing(threads.Threads(3)) as pool:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(threading.Thread, "start", interrupt)
            finish(pool, small_task(pool.grain))
        assert len(finish(pool, small_task(pool.grain)).output) == pool.grain


@pytest.mark.parametrize(("count", "allowed"), [(2, 0), (4, 0), (4, 1), (4, 2)])
def test_a_job_goes_on_with_the_threads_that_it_can_have(count, allowed, monkeypatch):
    start, started = threading.Thread.start, []

    def start_or_refuse(thread):
        if len(started) == allowed:
            raise RuntimeError("can't start new thread")
        started.append(start(thread))

    monkeypatch.setattr(threading.Thread, "start", start_or_refuse)
    with closing(threads.Threads(count)) as pool:
        for _ in range(2):
            assert len(check_job(pool, 2 << 20)) == count
    assert len(started) == allowed


def test_closing_ends_a_thread_whose_start_was_interrupted(monkeypatch):
    late, start = [], threading.Thread.start

    def interrupt(thread):
        late.append(thread)
        raise KeyboardInterrupt

    with closing(threads.Threads(3)) as pool:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(threading.Thread, "start", interrupt)
            finish(pool, small_task(pool.grain))
        start(late[0])
    late[0].join(20)
    assert not late[0].is_alive()

"""What a signal does to a job, at each moment at which it can arrive."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from counterchain.common.platform import signals
from counterchain.common.platform.signals import committing, watched

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(autouse=True)
def handlers():
    """Python's usual handlers, which a job must leave as it found them."""
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    previous = {number: signal.signal(number, handler) for number, handler in usual.items()}
    hook = sys.unraisablehook
    yield
    left = {number: signal.signal(number, handler) for number, handler in previous.items()}
    assert (left[signal.SIGINT], sys.unraisablehook) == (signal.default_int_handler, hook)


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def in_a_destructor(number=signal.SIGINT):
    class Socket:
        def __del__(self):
            signal.raise_signal(number)

    Socket()


def in_careless_code():
    with suppress(BaseException):
        ctrl_c()


@pytest.mark.parametrize("swallow", [in_a_destructor, in_careless_code])
def test_a_swallowed_signal_prevents_the_commit(swallow):
    with pytest.raises(KeyboardInterrupt), watched():
        swallow()
        with committing():
            pytest.fail("it committed")


@pytest.mark.parametrize("swallow", [in_a_destructor, in_careless_code])
def test_a_swallowed_signal_stops_a_job_that_waits(swallow):
    woken = []
    with pytest.raises(KeyboardInterrupt), watched():
        swallow()
        woken.append(threading.Event().wait(20))
    assert woken == []


def test_the_flag_needs_no_thread(monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("_thread.start_new_thread", refuse)
    test_a_swallowed_signal_prevents_the_commit(in_a_destructor)


def test_a_signal_during_the_commit_waits_for_the_end_of_the_job():
    done = []
    with pytest.raises(KeyboardInterrupt) as caught, watched():
        for name in "side file", "image":
            with committing():
                ctrl_c()
                done.append(name)
        done.append("clean-up")
    assert done == ["side file", "image", "clean-up"]
    assert "finished" in caught.value.__notes__[0]


def test_a_second_signal_leaves_the_clean_up_alone():
    done = []
    with pytest.raises(KeyboardInterrupt), watched():
        try:
            ctrl_c()
        finally:
            ctrl_c()
            done.append("clean-up")
    assert done


def test_a_later_signal_breaks_into_a_clean_up_that_is_stuck(monkeypatch):
    monkeypatch.setattr(signals, "_PATIENCE_SECONDS", 0)
    done = []
    with pytest.raises(KeyboardInterrupt), watched():
        try:
            ctrl_c()
        finally:
            ctrl_c()
            done.append("clean-up")
    assert not done


def test_an_inner_jobs_commit_leaves_the_outer_one_interruptible():
    done = []
    with pytest.raises(KeyboardInterrupt), watched():
        with watched(), committing():
            done.append("inner")
        ctrl_c()
        done.append("outer")
    assert done == ["inner"]


@pytest.mark.parametrize("final", [False, True])
def test_a_command_goes_on_past_a_commit_only_if_that_is_its_last(final):
    done = []
    with suppress(KeyboardInterrupt), signals.command():
        if final:
            signals.make_commit_final()
        with committing():
            signal.raise_signal(signal.SIGTERM)
        ctrl_c()
        done.append("last line")
    assert bool(done) == final
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_programs_handler_decides():
    seen = []
    signal.signal(signal.SIGTERM, lambda number, _: seen.append(number))
    with watched():
        signal.raise_signal(signal.SIGTERM)
        with committing():
            seen.append("commit")
    assert seen == [signal.SIGTERM, "commit"]

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    with pytest.raises(SystemExit, match="7"), watched():
        in_a_destructor(signal.SIGTERM)
        with committing():
            pytest.fail("it committed")


def test_a_handler_that_is_set_during_a_job_stays():
    signal.signal(signal.SIGTERM, print)
    with watched():
        signal.signal(signal.SIGTERM, repr)
    assert signal.getsignal(signal.SIGTERM) is repr


def test_an_ignored_signal_stays_ignored():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with signals.command(), watched():
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_IGN


def test_another_threads_commit_does_not_hold_up_this_one():
    def job():
        with watched(), committing():
            return "done"

    done = []
    with pytest.raises(KeyboardInterrupt), ThreadPoolExecutor() as pool, watched():
        done.append(pool.submit(job).result())
        ctrl_c()
        done.append("too far")
    assert done == ["done"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_fork_gets_the_programs_handlers_back():
    with watched(), committing():
        if not (child := os.fork()):
            os._exit(signal.getsignal(signal.SIGINT) is not signal.default_int_handler)
    assert os.waitpid(child, 0)[1] == 0

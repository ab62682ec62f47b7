"""Notices that this process stood still: a laptop's sleep, Ctrl-Z, or a paused container."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from .interrupts import RESUMPTIONS
from .running_clock import RunningClock

_BEAT = 0.2


@contextmanager
def suspensions() -> Iterator[Callable[[], int]]:
    """Yields a count that rises whenever the process has been suspended.

    The end of a stop is a signal. Anything else shows as a gap in a heartbeat.
    """
    clock, resumes = RunningClock(), 0
    lock, ended = threading.Lock(), threading.Event()

    def count() -> int:
        with lock:
            clock.read()
            return clock.pauses + resumes

    def resumed(*_: object) -> None:
        nonlocal resumes
        resumes += 1

    def beat() -> None:
        while not ended.wait(_BEAT):
            count()

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in RESUMPTIONS:
                stack.callback(signal.signal, number, signal.signal(number, resumed))
        stack.callback(ended.set)
        threading.Thread(target=beat, daemon=True).start()
        yield count

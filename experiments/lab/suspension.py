"""Notices that this process stood still: a laptop's sleep, Ctrl-Z, or a paused container."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_BEAT, _LONGEST_GAP = 0.2, 1.0


@contextmanager
def suspensions() -> Iterator[Callable[[], int]]:
    """Yields a count that rises whenever the process has been suspended.

    The end of a stop is a signal. Anything else shows as a gap in a heartbeat, by the wall clock,
    since the monotonic one may have stood still too.
    """
    gaps, resumes, last = 0, 0, time.time()
    lock, ended = threading.Lock(), threading.Event()

    def count() -> int:
        nonlocal gaps, last
        with lock:
            before, last = last, time.time()
            gaps += last - before > _LONGEST_GAP
            return gaps + resumes

    def resumed(*_: object) -> None:
        nonlocal resumes
        resumes += 1

    def beat() -> None:
        while not ended.wait(_BEAT):
            count()

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGCONT, signal.signal(signal.SIGCONT, resumed))
        stack.callback(ended.set)
        threading.Thread(target=beat, daemon=True).start()
        yield count

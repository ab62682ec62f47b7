"""Ctrl-C and its kin, as a flag that a commit reads.

Python turns a signal into an exception wherever the main thread happens to be. A destructor
swallows it, and a commit or a clean-up is cut in two by it. So what a handler raises is kept here,
and raised where it is safe to, again and again until it has ended the job.

The context managers are classes because an exception can separate a generator from its `with`.
"""

import _thread
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FrameType

from . import interrupts
from .forks import after_fork

_REMINDER_SECONDS = 0.1
_PATIENCE_SECONDS = 5
"""After this long, a clean-up counts as stuck, and a further signal breaks into it."""

Handler = Callable[[int, FrameType | None], object]


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """An exception, the one during which it was raised, and so on."""
    while error is not None:
        yield error
        error = error.__context__


class _Watch:
    """Stands in front of the signals' handlers, from the outermost block's start to its end."""

    def __init__(self, default: Handler | None) -> None:
        """Ignored signals are left alone, and so are unhandled ones unless there is a `default`."""
        self.stop: BaseException | None = None
        """The flag: the first exception that a handler raised."""
        self.holding = self.commit_is_final = False
        self.jobs = 0
        self._default, self._stopped_at = default, 0.0
        self._open, self._reminding, self._sending = True, False, threading.Lock()
        self._previous_hook, sys.unraisablehook = sys.unraisablehook, self._on_unraisable
        self._previous = {number: signal.getsignal(number) for number in interrupts.SIGNALS}
        for number, handler in self._previous.items():
            if callable(handler) or (default and handler == signal.SIG_DFL):
                signal.signal(number, self._on_signal)

    def close(self, ignore: bool = False) -> None:
        with self._sending:
            self._open = False
        self.restore(ignore)

    def restore(self, ignore: bool = False) -> None:
        if sys.unraisablehook == self._on_unraisable:
            sys.unraisablehook = self._unless_ignored if ignore else self._previous_hook
        for number, handler in reversed(self._previous.items()):  # SIGINT's is likeliest to raise.
            if signal.getsignal(number) == self._on_signal:  # Else the program has set another.
                signal.signal(number, signal.SIG_IGN if ignore else handler)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        reminded, self._reminding = self._reminding, False
        if not reminded:
            self._call_handler(number, frame)
        if self.stop is None or self.holding or _in_this_module(frame):
            return
        stuck = not reminded and time.monotonic() > self._stopped_at + _PATIENCE_SECONDS
        if stuck or self.stop not in causes(sys.exception()):
            raise self.stop.with_traceback(None)

    def _call_handler(self, number: int, frame: FrameType | None) -> None:
        handler = self._previous[signal.Signals(number)]
        try:
            if callable(handler):
                handler(number, frame)
            elif self._default:
                self._default(number, frame)
        except BaseException as error:
            if self.stop is None:
                self._stopped_at, self.stop = time.monotonic(), error
                with suppress(RuntimeError):  # With no thread to be had, the flag must do.
                    _thread.start_new_thread(self._remind, (threading.get_ident(), number))

    def _remind(self, thread: int, number: int) -> None:
        """Repeat the signal, which also ends any system call that the job has gone on to."""
        interrupts.leave_to_main_thread()
        while self._open:
            time.sleep(_REMINDER_SECONDS)
            with self._sending:
                if self._open and not self.holding and signal.getsignal(number) == self._on_signal:
                    self._reminding = True
                    interrupts.send(thread, number)

    def _on_unraisable(self, report: "sys.UnraisableHookArgs") -> None:
        if self.stop is not None and self.stop in causes(report.exc_value):
            self.stop.__traceback__ = None  # It would keep the dying object alive.
        else:
            self._previous_hook(report)

    def _unless_ignored(self, report: "sys.UnraisableHookArgs") -> None:
        """Python reports a signal that any thread takes just as it is set to be ignored."""
        if not str(report.exc_value).endswith("ignored due to race condition"):
            self._previous_hook(report)


_watch: _Watch | None = None


def _in_this_module(frame: FrameType | None) -> bool:
    while frame and frame.f_globals is not globals():
        frame = frame.f_back
    return frame is not None


class _Block:
    """Shares the watch of the block around it, or else opens one. Other threads get no signals."""

    _default: Handler | None = None
    _jobs = 0
    _watch: _Watch | None = None

    def __enter__(self) -> None:
        global _watch
        if threading.current_thread() is threading.main_thread():
            self._outermost = _watch is None
            self._watch = _watch = _watch or _Watch(self._default)
            self._was_holding = _watch.holding
            _watch.jobs += self._jobs

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        global _watch
        if not (watch := self._watch):
            return
        watch.jobs -= self._jobs
        committed = watch.holding
        if not watch.commit_is_final and (self._jobs or not watch.jobs):
            watch.holding = self._was_holding
        if self._outermost:
            _watch = None
            self._close(watch)
        try:
            if watch.stop is not None and not watch.holding and watch.stop not in causes(error):
                if committed and error is None:
                    watch.stop.add_note("the last commit had begun, and was finished")
                raise watch.stop
        finally:
            if self._outermost:
                watch.stop = None  # Its traceback would be a cycle that holds the job's buffers.

    def _close(self, watch: _Watch) -> None:
        watch.close()


class watched(_Block):
    """Around a job, from opening its files to closing them."""

    _jobs = 1


class committing(_Block):
    """Around the steps that make an output visible.

    It raises on entry if a signal has asked to stop. Later ones wait until the job has ended.
    """

    def __enter__(self) -> None:
        super().__enter__()
        if (watch := self._watch) and not watch.holding:
            if watch.stop is None:
                watch.holding = True
            else:
                self.__exit__(None, None, None)


class command(_Block):
    """Around a command: a signal that would kill it raises `KeyboardInterrupt(number)` instead."""

    @staticmethod
    def _default(number: int, _frame: FrameType | None) -> None:
        raise KeyboardInterrupt(number)


class program(command):
    """Around a command that is the whole process. No signal can change its status afterwards."""

    def __enter__(self) -> None:
        super().__enter__()
        interrupts.start_listening(lambda: bool(_watch and not (_watch.stop or _watch.holding)))

    def _close(self, watch: _Watch) -> None:
        interrupts.stop_listening()
        watch.close(ignore=True)


def raise_if_stopped() -> None:
    if _watch:
        with watched():
            pass


def make_commit_final() -> None:
    """This command has one result. Once it begins to commit that, no signal stops it."""
    if _watch:
        _watch.commit_is_final = True


def expect_many_commits() -> None:
    """This command has many results after all, and a signal stops it between two of them."""
    if _watch:
        _watch.commit_is_final = False


def _leave_to_parent() -> None:
    """A fork runs none of its parent's jobs."""
    global _watch
    if watch := _watch:
        _watch, watch.stop = None, None
        watch.restore()


after_fork(_leave_to_parent)

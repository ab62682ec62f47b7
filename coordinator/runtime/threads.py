"""Tasks on threads of this process. Kernels and file I/O release the GIL."""

import threading
from collections import deque
from collections.abc import Sequence
from queue import Empty, SimpleQueue

from ...common import _native
from ...common.tasks import Result, Task, execute
from .executor import ANYWHERE, Executor, Finished, Placement, Session
from .notifier import Notifier
from .steps import stoppable

_LONGEST_DIRECT_CALL = 16 << 20
"""Bytes. Ctrl-C cannot stop a direct call, so `cost_of` scales this down for slow kernels."""


class Threads(Executor):
    """A bare pool: `concurrent.futures` alone would add a tenth to the command's start-up.

    Of two threads, one is the job's own, which runs a task whenever it would wait: given three, the
    system often puts both tasks on one core. More threads need the job's free, to keep them fed.
    """

    local = True
    grain = 256 << 10
    one_task_bytes = 2 * grain
    """Less than this is never split, so a direct call will do."""

    def __init__(self, count: int) -> None:
        self.direct_bytes = self.one_task_bytes if count > 1 else _LONGEST_DIRECT_CALL
        self.sessions: set[_Session] = set()
        self._count = count
        self._most = 0
        """How many threads it may start, which falls when the system refuses one."""
        self._threads: list[threading.Thread] = []
        self._starting = threading.Lock()
        self._todo: SimpleQueue[_Session | None] = SimpleQueue()
        """A session is here once for each task that it has queued. None stops the threads."""

    @property
    def slots(self) -> int:
        return self._count

    @property
    def runs_segments(self) -> bool:
        """Only eight fit in the budget, too few for the threads that software AES can use."""
        return self._count == 1 or _native.resolve("aes", None) != "portable"

    @property
    def callers_run_tasks(self) -> bool:
        """With several jobs they always do, or a short one would wait for their long tasks."""
        return self._count == 2 or len(self.sessions) > 1 or not self._threads

    def session(self) -> Session:
        self._most = 1 if self._count == 2 else self._count
        self.sessions.add(session := _Session(self))
        return session

    def close(self) -> None:
        threads, self._threads = self._threads, []
        self._todo.put(None)
        for thread in threads:
            # Ctrl-C may have cut its start short, and the collector may call this on any thread.
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join()

    def enqueue(self, session: "_Session") -> bool:
        """Have a thread run the session's next task, unless there is none to be had."""
        if len(self._threads) < self._most:
            with self._starting:
                wanted = sum(each.unfinished for each in list(self.sessions))
                if len(self._threads) < min(self._most, wanted):
                    self._start_thread()
        if not self._threads:
            return False
        self._todo.put(session)
        return True

    def _start_thread(self) -> None:
        thread = threading.Thread(target=_serve, args=[self._todo], daemon=True)
        self._threads.append(thread)
        try:
            thread.start()
        except RuntimeError:
            self._most = len(self._threads) - 1
        finally:
            if not thread.is_alive():
                self._threads.remove(thread)


def _serve(todo: "SimpleQueue[_Session | None]") -> None:
    while session := todo.get():
        session.run_on_pool_thread()
        del session
    todo.put(None)  # For the next. Ctrl-C during a start can leave one that the pool never counted.


class _Abandoned(Exception):
    """The job has ended, and nobody wants this task's result."""


class _Session(Session):
    def __init__(self, pool: Threads) -> None:
        self._pool = pool
        self.unfinished = 0
        self._queued: deque[Task] = deque()
        self._finished: SimpleQueue[tuple[Task, Result] | BaseException] = SimpleQueue()
        self._running: set[int] = set()
        """The pool's threads that may have one of its tasks. No Ctrl-C can upset this."""
        self._stopped = Notifier()
        self._ended = False

    def submit(self, tasks: Sequence[Task], placement: Placement = ANYWHERE) -> None:
        for task in tasks:
            self.unfinished += 1
            if self._pool.slots == 1 or task.size < self._pool.grain // 8:
                self._run(task)
            else:
                self._queued.append(task)
                if not self._pool.enqueue(self):
                    self._run_next()

    def collect(self, wait: bool) -> Finished:
        if wait and self._finished.empty() and self._pool.callers_run_tasks:
            self._run_next()
        finished: Finished = []
        while (wait and not finished) or not self._finished.empty():
            try:  # A signal that another thread receives does not end this wait.
                item = self._finished.get(timeout=0.1)
            except Empty:
                continue
            if isinstance(item, BaseException):
                try:
                    raise item
                finally:
                    del item  # Or its traceback would be a cycle that holds the job's buffers.
            finished.append(item)
        self.unfinished -= len(finished)
        return finished

    def end(self) -> bool:
        self._ended = True
        self._queued.clear()
        self._pool.sessions.discard(self)
        self._stopped.wait_for(lambda: not self._running)
        while not self._finished.empty():
            self._finished.get()
        return False

    def run_on_pool_thread(self) -> None:
        self._running.add(me := threading.get_ident())
        try:
            self._run_next()
        except BaseException as error:  # A kernel's panic is no `Exception`.
            self._finished.put(error)
        self._running.discard(me)
        self._stopped.notify()

    def _run_next(self) -> None:
        try:
            task = self._queued.popleft()
        except IndexError:  # Another thread was quicker.
            return
        self._run(task)

    def _run(self, task: Task) -> None:
        self._finished.put((task, execute(stoppable(task, self._check_wanted))))

    def _check_wanted(self) -> None:
        if self._ended:
            raise _Abandoned

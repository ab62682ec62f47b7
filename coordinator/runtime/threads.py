"""Tasks on threads of this process. Kernels and file I/O release the GIL."""

import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from ...common.tasks import Task, execute
from .executor import Executor, Ticket


class Threads(Executor):
    """A bare pool: `concurrent.futures` alone would add a tenth to the command's start-up.

    Of two threads, one is the job's own, which runs a task whenever it would wait: given three, the
    system often puts both tasks on one core. More threads need the job's free, to keep them fed.
    """

    local = True
    grain = 256 << 10

    def __init__(self, count: int) -> None:
        self.unshared_bytes = 2 * self.grain if count > 1 else sys.maxsize
        self._count, self._job_helps = count, count == 2
        self._threads: list[threading.Thread] = []
        self._todo: SimpleQueue[Ticket | None] = SimpleQueue()
        self._finished: SimpleQueue[BaseException | None] = SimpleQueue()
        self._unfinished = 0

    @property
    def slots(self) -> int:
        return self._count

    def submit(self, task: Task) -> Ticket:
        if self._count == 1 or task.size < self.grain // 8:
            return Ticket(task, execute(task))
        ticket = Ticket(task)
        self._unfinished += 1
        if len(self._threads) < min(self._count - self._job_helps, self._unfinished):
            thread = threading.Thread(target=self._serve, args=[self._todo], daemon=True)
            self._threads.append(thread)
            thread.start()
        self._todo.put(ticket)
        return ticket

    def advance(self, wait: bool) -> None:
        if wait and self._job_helps and self._finished.empty():
            with suppress(Empty):
                self._run(self._todo.get_nowait())
        while self._unfinished and (wait or not self._finished.empty()):
            error = self._finished.get()
            self._unfinished -= 1
            wait = False
            if error:
                raise error

    def end_job(self) -> bool:
        # Ctrl-C can strike between a queue and its count, so stop the threads rather than count.
        if self._unfinished:
            self.close()
        return False

    def close(self) -> None:
        with suppress(Empty):
            while True:
                self._todo.get_nowait()
        for _ in self._threads:
            self._todo.put(None)
        for thread in self._threads:
            if thread.is_alive():  # One whose start Ctrl-C cut short can find no task now.
                thread.join()
        self._threads, self._unfinished = [], 0
        self._todo, self._finished = SimpleQueue(), SimpleQueue()

    def _serve(self, todo: SimpleQueue[Ticket | None]) -> None:
        while self._run(todo.get()):
            pass

    def _run(self, ticket: Ticket | None) -> bool:
        """Do a task, unless this is the word to stop."""
        if ticket is None:
            return False
        try:
            ticket.outcome = execute(ticket.task)
        except BaseException as error:  # A kernel's panic is no `Exception`.
            self._finished.put(error)
        else:
            del ticket  # The caller may resize its buffers as soon as it hears.
            self._finished.put(None)
        return True

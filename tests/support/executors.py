"""An executor that makes small messages take the paths of huge ones."""

import random

from counterchain.common.modes.base import Watcher
from counterchain.common.tasks import execute
from counterchain.coordinator.runtime.engine import Engine
from counterchain.coordinator.runtime.executor import Executor, Ticket


class Shuffling(Executor):
    """Takes only small pieces, and finishes them in a seeded random order."""

    def __init__(self, slots=3, piece_bytes=512):
        self._slots, self.piece_bytes = slots, piece_bytes
        self._random = random.Random(1)
        self._waiting = []
        self.tasks = 0
        self.most_waiting_bytes = 0

    @property
    def slots(self):
        return self._slots

    def submit(self, task):
        assert task.size <= self.piece_bytes + 4096
        self.tasks += 1
        self._waiting.append(Ticket(task))
        waiting = sum(ticket.task.size for ticket in self._waiting)
        self.most_waiting_bytes = max(self.most_waiting_bytes, waiting)
        return self._waiting[-1]

    def advance(self, wait):
        if wait:
            ticket = self._waiting.pop(self._random.randrange(len(self._waiting)))
            ticket.outcome = execute(ticket.task)

    def end_job(self):
        self._waiting.clear()
        return False

    def close(self):
        pass


def engine_over(executor):
    return Engine(lambda: executor, Watcher())

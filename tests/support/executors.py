"""An executor that makes small messages take the paths of huge ones."""

import random

from counterchain.common.storage.files import File
from counterchain.common.tasks import execute
from counterchain.common.watcher import Watcher
from counterchain.coordinator.hooks import Executor, Session
from counterchain.coordinator.runtime.runner import Runner


class Shuffling(Executor, Session):
    """Takes only small tasks, of one job at a time, and finishes them in a seeded random order."""

    def __init__(self, slots=3, task_bytes=512):
        self._slots, self.task_bytes = slots, task_bytes
        self._random = random.Random(1)
        self._waiting = []
        self.tasks = 0
        self.most_waiting_bytes = 0

    @property
    def slots(self):
        return self._slots

    def session(self):
        return self

    def submit(self, tasks, placement=None):
        assert all(task.size <= self.task_bytes + 4096 for task in tasks)
        self.tasks += len(tasks)
        self._waiting += tasks
        waiting = sum(task.size for task in self._waiting)
        self.most_waiting_bytes = max(self.most_waiting_bytes, waiting)

    def collect(self, wait):
        if not wait:
            return []
        task = self._waiting.pop(self._random.randrange(len(self._waiting)))
        return [(task, execute(task))]

    def end(self):
        self._waiting.clear()
        return False

    def close(self):
        pass


def run_plan(plan, source, output, executor=None):
    """Between two paths or descriptors."""
    Runner(executor or Shuffling(), Watcher()).run(plan, File(source), File(output))

"""Lets a job use a worker's result only once it is known to be right.

What passes through the coordinator is checked here. What stays on shared storage is repeated by a
second worker, and the coordinator steps in only if there is none, or if the two disagree.
"""

import os
from collections import Counter
from collections.abc import Sequence
from random import SystemRandom
from typing import NamedTuple, Protocol

from ...common import _native
from ...common.errors import ClusterError
from ...common.protocol.exchange import shared_name
from ...common.ranges import Range, gather, scatter
from ...common.streaming import execute_span, if_authentic
from ...common.tasks import Result, Task, digest_of, execute
from .executor import ANYWHERE, Finished, Placement, Session
from .steps import stoppable

_FIRST_CHECKED = 2
"""A sample has this many of each worker's first results, and one in `_ONE_IN` of the rest."""
_ONE_IN = 16
_random = SystemRandom()


class Workers(Protocol):
    @property
    def several_up(self) -> bool: ...

    def is_faulty(self, worker: int) -> bool: ...

    def drop_faulty(self, worker: int) -> None: ...


class _Repeated(NamedTuple):
    """A task that a second worker is running, and what the first one made of it."""

    sent: Task
    result: Result


class CheckedSession(Session):
    """Workers get copies of the job's tasks, which keep their data for as long as it is needed.

    Only `decrypts_back`, `run_here` and `store_here` run kernels, so a simulation overrides them.
    """

    def __init__(self, session: Session, workers: Workers, sample: bool) -> None:
        self._session, self._workers, self._sample = session, workers, sample
        self._digest_key = os.urandom(32)
        self._originals: dict[Task, Task] = {}
        self._repeats: dict[Task, _Repeated] = {}
        self._passed: Counter[int] = Counter()
        self._unchecked: dict[int, str] = {}
        """The names of the workers that have been taken on trust."""
        self._overwritten: list[tuple[Task, Result]] = []
        """Tasks that several workers were told to store. Any of them may have written last."""

    def submit(self, tasks: Sequence[Task], placement: Placement = ANYWHERE) -> None:
        copies = [task.copy() for task in tasks]
        self._originals.update(zip(copies, tasks, strict=True))
        digest_key = self._digest_key if _stays_on_storage(tasks[0]) else b""
        self._session.submit(copies, placement._replace(digest_key=digest_key, keep_input=True))

    def collect(self, wait: bool) -> Finished:
        finished: Finished = []
        right: Result | None
        while True:
            for task, result in self._session.collect(wait):
                if repeated := self._repeats.pop(task, None):
                    task, right = repeated.sent, self._compare(*repeated, result)
                elif not (right := self._check(task, result)):
                    continue
                # With a receipt, the output can tell for itself whether that happened.
                if right.attempts > 1 and shared_name(task.target) and not right.receipt:
                    self._overwritten.append((task, right))
                finished.append((self._originals.pop(task), right))
            if finished or not wait:
                return finished

    def end(self) -> bool:
        self._originals.clear()
        self._repeats.clear()
        return self._session.end()

    def repair(self) -> None:
        self._fail_if_faulty_went_unchecked()  # Another job may have caught a worker.
        for task, accepted in self._overwritten:
            ours = self.store_here(task)
            if _summary(ours) != _summary(accepted):  # The accepted tags are for other input.
                raise ClusterError(
                    "the input reads differently each time", "check its storage, and try again"
                )

    def _check(self, task: Task, result: Result) -> Result | None:
        """The right result, or None if a second worker has been asked."""
        if task.kernel.spans and result.states != if_authentic(task.states):
            return self._arbitrate(task, result)  # Two faulty workers would agree on that verdict.
        if self._skips(result):
            self._unchecked[result.worker_index] = result.worker
            return result
        if _stays_on_storage(task) and result.digest and self._workers.several_up:
            repeat = _without_target(task, keep_output=False)
            self._repeats[repeat] = _Repeated(task, result)
            placement = Placement(avoid=result.worker_index, digest_key=self._digest_key)
            self._session.submit([repeat], placement)
            return None
        if self.decrypts_back(task, result):
            self._passed[result.worker_index] += 1
            return result
        return self._arbitrate(task, result)

    def _skips(self, result: Result) -> bool:
        worker = result.worker_index
        if not self._sample or self._workers.is_faulty(worker) or result.attempts > 1:
            return False
        return self._passed[worker] >= _FIRST_CHECKED and _random.randrange(_ONE_IN) > 0

    def _compare(self, task: Task, first: Result, second: Result) -> Result:
        if first.worker_index != second.worker_index and _summary(first) == _summary(second):
            self._passed[first.worker_index] += 1
            return first
        return self._arbitrate(task, first, second)

    def _arbitrate(self, task: Task, first: Result, *others: Result) -> Result:
        """Run the task here, and judge its results by that. Return the first, put right."""
        ours = self.run_here(task)
        wrong = [result for result in (first, *others) if not _agrees(result, ours)]
        for result in wrong:
            self._blame(task, result)
        if first not in wrong:
            self._passed[first.worker_index] += 1
        # Without a digest, there is no telling what an older worker has stored.
        if shared_name(task.target) and (first in wrong or not first.digest):
            first.receipt = self.store_here(task, ours).receipt
        first.states, first.tags, first.digest = ours.states, ours.tags, ours.digest
        if first.output is not None:
            first.output = ours.output
        return first

    def _blame(self, task: Task, result: Result) -> None:
        if isinstance(part := task.data[0], Range):
            part.store.check_unchanged()  # If it has changed, the worker is not to blame.
        self._workers.drop_faulty(result.worker_index)
        self._fail_if_faulty_went_unchecked()

    def _fail_if_faulty_went_unchecked(self) -> None:
        for worker, name in self._unchecked.items():
            if self._workers.is_faulty(worker):
                raise ClusterError(
                    f"some results of {name}, which is faulty, went unchecked",
                    "run it again with --check all",
                )

    def decrypts_back(self, task: Task, result: Result) -> bool:
        """Check CBC encryption by decrypting, which unlike it is parallel within a chain."""
        kernel, tagging = task.kernel, task.kernel.tagging
        if kernel.name != "cbc-encrypt" or kernel.backend or result.output is None:
            return False
        tagging = tagging and tagging._replace(of_output=not tagging.of_output)
        inverse = kernel._replace(name="cbc-decrypt", tagging=tagging)
        back = execute(Task(inverse, task.states, (result.output,), task.stride, task.lanes))
        assert back.output is not None
        same = _native.first_difference(back.output, gather(task.data)) is None
        return same and (back.states, back.tags) == (result.states, result.tags)

    def run_here(self, task: Task) -> Result:
        """The coordinator's own result for a task, with nothing stored."""
        if task.kernel.spans:
            return execute_span(_without_target(task, keep_output=False), self._digest_key)
        stays = _stays_on_storage(task)
        ours = execute(stoppable(_without_target(task, keep_output=task.keep_output or stays)))
        if stays and ours.output is not None:
            ours.digest = digest_of(ours.output, self._digest_key)
        return ours

    def store_here(self, task: Task, ours: Result | None = None) -> Result:
        """Fill a task's target. A span's output is too long to have been kept."""
        if task.kernel.spans:
            return execute_span(task, self._digest_key)
        ours = ours or self.run_here(task)
        assert ours.output is not None
        scatter(ours.output, task.target)
        return ours


def _without_target(task: Task, keep_output: bool) -> Task:
    return Task(task.kernel, task.states, task.data, task.stride, task.lanes, (), keep_output)


def _stays_on_storage(task: Task) -> bool:
    """Whether the coordinator will see none of its output, and need see none of its input."""
    return bool(shared_name(task.target) or (shared_name(task.data) and not task.keep_output))


def _summary(result: Result) -> tuple[bytes, bytes, bytes]:
    return result.states, result.tags, result.digest


def _agrees(theirs: Result, ours: Result) -> bool:
    """Whether all that the worker has returned is the same as ours."""
    if (theirs.states, theirs.tags) != (ours.states, ours.tags):
        return False
    if theirs.output is not None and ours.output is not None:
        return _native.first_difference(theirs.output, ours.output) is None
    return not (theirs.digest and ours.digest) or theirs.digest == ours.digest

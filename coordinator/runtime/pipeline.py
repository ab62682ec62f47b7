"""One job: it joins a mode to its input, its output and an executor, in order, within a window."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest
from typing import cast

from ...common.errors import ClusterError
from ...common.modes.base import Chains, SomeChains
from ...common.ranges import Data, Range, scatter
from ...common.storage.inputs import Input
from ...common.storage.outputs import Output
from ...common.tasks import MAX_TASK_BYTES, Task
from ...common.watcher import Watcher
from .budget import Window
from .cutting import Batch, CutTask, Cutter
from .executor import ANYWHERE, Executor, Placement, Session

_POLL_EVERY = 256 << 10  # Asking every socket for replies costs as much as sending a small task.
_LEAST_COST = 4096


class Pipeline:
    """Implements `Job`, of common/modes/base.py, where its public methods are described."""

    def __init__(
        self,
        executor: Executor,
        session: Session,
        window: Window,
        source: Input,
        output: Output,
        watcher: Watcher,
    ) -> None:
        self.label, self.size, self.watcher = source.label, source.size, watcher
        self.staged, self._executor = output.staged, executor
        self._session, self._window, self._source, self._output = session, window, source, output
        self._cutter = cutter = Cutter(executor, source, output, window.budget_bytes)
        self._fuses = executor.local or cutter.slots == 1
        # Writing a reply at once frees its buffer. Threads' output waits, as files grow fastest
        # in order.
        self._writes_on_arrival = output.staged and not executor.local
        self._withheld: dict[Chains, Batch] = {}
        # Data that stays where it is takes no memory, but the number of its tasks needs a bound.
        self._nominal_cost = window.budget_bytes // (4 * cutter.slots)

    def read(self, size: int) -> Data:
        if self.size is None:
            return self._window.blocking(self._source.read, size)
        return self._source.read(size)

    def whole(self) -> Data:
        return self._source.whole()

    def spooled(self) -> Data:
        return self._window.blocking(self._source.spooled)

    def chunks(self, unit: int) -> Iterator[Data]:
        if self.size is not None:
            yield self.whole()
            return
        size = self._cutter.whole_units(self._cutter.task_bytes, unit)
        yield (chunk := self.read(size))
        while len(chunk) == size and (chunk := self.read(size)):
            yield chunk

    def run(self, *chains: Chains) -> None:
        chosen = [each.fused if each.fused and self._fuses else each for each in chains]
        batches = self._cut(chosen[0])
        if len(chosen) > 1:
            in_turn = zip_longest(*map(self._cut, chosen))
            batches = (batch for turn in in_turn for batch in turn if batch)
        fed = any(isinstance(each.data, Chains) for each in chosen)
        for batch in self._flow(batches, 0 if fed else self._cutter.task_bytes):
            if not self.staged:  # What goes out must be what an earlier pass verified.
                self._source.check_unchanged()
            self._write_out(batch)

    def run_each(self, messages: Iterable[SomeChains]) -> Iterator[SomeChains]:
        batches = (batch for chains in messages for batch in self._cut(chains))
        for batch in self._flow(batches, MAX_TASK_BYTES):
            chains = batch[0].chains
            self._withheld[chains] = batch
            yield cast(SomeChains, chains)
            self._withheld.pop(chains, None)

    def takes_whole(self, size: int) -> bool:
        executor = self._executor
        if self.watcher.shows_chains or not executor.runs_segments:
            return False
        # Data that passes through here is checked here, chain by chain, more cheaply than whole.
        fills_workers = self._source.shared and (self.size or 0) >= size * self._cutter.slots
        return executor.local or fills_workers

    def span_length(self, size: int, keep: bool) -> int:
        least = self._output.least_span if keep else 0
        if least is None or not self._source.shared:
            return 0
        # Object stores need spans. On a shared folder, old workers and short files do without.
        if self._source.remote or (self.takes_whole(size) and self._executor.runs_spans):
            return self._cutter.span_length(size, least)
        return 0

    def release(self, chains: Chains) -> None:
        if batch := self._withheld.pop(chains, None):
            self._write_out(batch)
        elif not self.staged:  # It fed another chain, and was too long to keep.
            self.run(chains)

    def reserve(self, size: int) -> None:
        self._output.reserve(size)

    def write(self, offset: int, data: bytes | memoryview) -> None:
        if self.staged:
            self._output.write(offset, data)
        else:
            self._window.blocking(self._output.write, offset, data)

    def _cut(self, chains: Chains, feeds: bool = False) -> Iterator[Batch]:
        data, placement = chains.data, ANYWHERE
        # Two serial chains in a row overlap only if each has its own worker.
        if feeds and not chains.kernel.seek:
            placement = Placement(affinity=0)
        if isinstance(data, Chains):
            placement = ANYWHERE if data.kernel.seek else Placement(affinity=1)
            data = self._output_of(data)
        return self._cutter.cut(
            chains, [data] if isinstance(data, Data) else data, feeds, placement
        )

    def _output_of(self, chains: Chains) -> Iterator[memoryview]:
        """For another chain to go over. A staged output can have it too, unverified as it is."""
        offset = chains.offset if self.staged else None
        for batch in self._flow(self._cut(chains, feeds=True), self._cutter.task_bytes):
            for task in batch:
                output = task.result.output if task.result else None
                assert output is not None
                if offset is not None:
                    self._output.write(offset, output)
                    offset += len(output)
                yield output

    def _flow(self, batches: Iterator[Batch], estimate: int) -> Iterator[Batch]:
        """Start batches as the window allows, and yield them in the same order, finished.

        Drawing one may read a stream, so an `estimate` of its size is taken from the window first.
        """
        window, unpolled, more = self._window, 0, True
        started: deque[tuple[Batch, int]] = deque()
        while more or started:
            if started and (not more or window.full or started[0][0][-1].result):
                batch, cost = started.popleft()
                yield self._finish(batch)
                for task in batch:  # The caller may resize its buffers once the job ends.
                    task.data = task.target = ()
                    if task.result:
                        task.result.output = None
                window.adjust(-cost)
                continue
            window.take(estimate)
            batch = next(batches, [])
            cost = self._cost(batch) if batch else 0
            window.adjust(cost - estimate)
            if more := bool(batch):
                started.append((batch, cost))
                self._start(batch)
                if (unpolled := unpolled + cost) >= _POLL_EVERY:
                    self._collect(wait=False)
                    unpolled = 0

    def _cost(self, batch: Batch) -> int:
        """How much of the window a batch takes. Its tasks are all of a kind."""
        task, size = batch[0], sum([task.size for task in batch])
        returns_output = task.keep_output and not task.target
        stays = self._source.shared and isinstance(task.data[0], Range)
        if not returns_output and (stays or self._cutter.copies_nothing(task.data[0])):
            size = min(size, self._nominal_cost * len(batch))
        elif self._source.remote or self._output.remote:
            size *= 3  # An object store's reads and uploads buffer the data too.
        return max(size, _LEAST_COST * len(batch))

    def _start(self, tasks: Batch) -> None:
        """Submit those that have their first states. The others follow the task before them."""
        ready = []
        for task in tasks:
            before, task.after = task.after, None
            if before and not before.result:
                before.follower = task
                continue
            if before and before.result:
                task.states = before.result.states
            ready.append(task)
        if ready:
            self._session.submit(ready, ready[0].placement)

    def _collect(self, wait: bool) -> None:
        for task, result in self._session.collect(wait):
            assert isinstance(task, CutTask)
            task.result = result
            if follower := task.follower:
                follower.states, task.follower = result.states, None
                self._start([follower])
            if self._writes_on_arrival and task.target and result.output is not None:
                scatter(result.output, task.target)
                result.output = None

    def _finish(self, batch: Batch) -> Batch:
        for task in batch:
            while not task.result:
                self._collect(wait=True)
            chains, result = task.chains, task.result
            self._cutter.time_link(task, result)
            size = len(result.states) // len(task.lanes)
            lanes = slice(task.lanes.start * size, task.lanes.stop * size)
            chains.last_states[lanes] = task.kernel.join(chains.last_states[lanes], result.states)
            chains.tags += result.tags
            if result.receipt:
                self._output.accept(result.receipt, partial(_remake, task.copy(), result.states))
            verifies = result.tags or task.kernel.whole_segment or task.kernel.spans
            if task.target or verifies or (chains.offset is not None and self.staged):
                self.watcher.advanced(task, result)
            else:
                self.watcher.assisted(task, result)
        return batch

    def _write_out(self, batch: Batch) -> None:
        """Write the output that had to wait for its turn."""
        for task in batch:
            if task.target and task.result and (output := task.result.output) is not None:
                self._window.blocking(scatter, output, task.target)


def _remake(task: Task, states: bytes) -> str:
    """Fill a span's target from here, and return the new receipt."""
    from ...common.streaming import execute_span

    if (result := execute_span(task)).states != states:
        raise ClusterError("a worker's result was wrong", "run it again with --check all")
    return result.receipt

"""Cuts a mode's chains into tasks that suit the executor and the output."""

from collections.abc import Iterable, Iterator
from math import inf

from ...common.kernels import MAX_SPAN_SEGMENTS
from ...common.modes.base import Chains, ceil_div
from ...common.ranges import Data
from ...common.storage.inputs import Input
from ...common.storage.outputs import Output
from ...common.tasks import MAX_TASK_BYTES, Result, Task
from .executor import Executor, Placement

_SMALLEST_TASK = 64 << 10
_ROUNDS = 64
"""Tasks for each slot. A link idles one way during the first round, and the other in the last."""
_LONG_SPAN = 16
"""Messages in a span. A longer one would save little, and cost more when its worker is lost."""
_SERVED_IN_A_MESSAGE = 4
"""Tasks that the coordinator handles while a worker does one message, with room to spare."""
_FEWEST_SPANS = 4
"""Spans for each slot. With fewer, some slots would idle for much of a job."""
_ROUNDING = 16  # A chain's length is rounded up to whole blocks.
_FAST_LINK, _PROOF_BYTES, _GROWTH = 150e6, 16 << 20, 4
"""Once so many bytes have come back faster than a gigabit carries them, tasks may grow by this
factor: there is no slow link to keep full, and what each task costs is then what counts."""


class CutTask(Task):
    """A task, and its place in a job."""

    __slots__ = ("after", "chains", "follower", "placement", "result")

    chains: Chains
    after: "CutTask | None"
    """The task whose last states will be this one's first."""
    follower: "CutTask | None"
    placement: Placement
    result: Result | None


Batch = list[CutTask]
"""Tasks that enter and leave a job's window together: one, or all those of a short message."""


class Cutter:
    def __init__(self, executor: Executor, source: Input, output: Output, budget: int) -> None:
        self._executor, self._output = executor, output
        self.slots = slots = executor.slots
        self._known_size, self._seen = source.size, 0
        self._returned, self._first_sent = 0, inf
        self.task_bytes = self._grown_bytes = Executor.task_bytes
        if not source.shared:  # Else the data crosses no link of ours, and takes no memory here.
            # Two tasks for each slot fit in the budget: one running, and one on its way.
            fitting = max(budget // (2 * slots), executor.grain, _SMALLEST_TASK)
            if source.size is not None:
                filling = max(source.size // (_ROUNDS * slots), executor.min_task_bytes)
                fitting = min(fitting, filling)
            self.task_bytes = min(executor.task_bytes, fitting)
            self._grown_bytes = min(_GROWTH * executor.task_bytes, Executor.task_bytes, fitting)

    def time_link(self, task: Task, result: Result) -> None:
        """Note a result, and let tasks grow once the link has proved fast."""
        if self.task_bytes < self._grown_bytes:
            self._returned += task.size
            self._first_sent = min(self._first_sent, result.sent)
            seconds = result.received - self._first_sent
            if seconds and self._returned > max(_PROOF_BYTES, _FAST_LINK * seconds):
                self.task_bytes = self._grown_bytes

    def whole_units(self, size: int, unit: int) -> int:
        """`size` rounded up to whole units, but no more of them than fit in a task."""
        return max(1, min(ceil_div(size, unit), self.task_bytes // unit)) * unit

    def span_length(self, size: int, least: int) -> int:
        """How many messages of `size` bytes suit one task, which must have `least` bytes; or 0."""
        each_slot = (self._known_size or 0) // (size * self.slots)
        keeps_up = min(self.slots // _SERVED_IN_A_MESSAGE, each_slot // _FEWEST_SPANS)
        wanted = max(1, min(each_slot // _ROUNDS, _LONG_SPAN), min(keeps_up, MAX_SPAN_SEGMENTS))
        count = max(wanted, ceil_div(least, size))
        return count if count <= MAX_SPAN_SEGMENTS else 0

    def copies_nothing(self, data: Data) -> bool:
        return self._executor.local and self._output.in_memory and isinstance(data, memoryview)

    def cut(
        self, chains: Chains, chunks: Iterable[Data], feeds: bool, placement: Placement
    ) -> Iterator[Batch]:
        """The tasks of chains that go over `chunks`. One that `feeds` another gets no target."""
        maker = _TaskMaker(chains, self._output, feeds, placement)
        for data in chunks:
            maker.begin(data)
            yield from self._batches(chains, maker, data, feeds)

    def _batches(
        self, chains: Chains, maker: "_TaskMaker", data: Data, feeds: bool
    ) -> Iterable[Batch]:
        kernel, count, size = chains.kernel, chains.count, len(data)
        if kernel.whole_segment or kernel.spans:
            return maker.whole(1)
        stride, shares = chains.stride or size, self._shares(size, kernel.cost)
        # How many chains a task should have, and how many whole ones it can have.
        wanted = possible = ceil_div(count, shares)
        too_long = False
        gains_nothing = count > 1 or (self.slots == 1 and kernel.seek and not feeds)
        if size > self.task_bytes and not (gains_nothing and self.copies_nothing(data)):
            possible = min(wanted, max(1, self.task_bytes * count // size))
            too_long = stride > self.task_bytes + _ROUNDING

        if size and not kernel.tagging:
            if (kernel.seek or feeds) and (too_long or count < shares):
                width = self.whole_units(ceil_div(stride, ceil_div(shares, count)), kernel.unit)
                return maker.one_by_one(width)
            if not kernel.seek and self._output.staged and (too_long or possible < wanted):
                return maker.side_by_side(wanted, self.task_bytes // wanted)
            if too_long:
                return maker.one_by_one(self.whole_units(stride, kernel.unit))
        return maker.whole(possible)

    def _shares(self, size: int, cost: int) -> int:
        """Among how many tasks these bytes are best divided, for the job to fill every slot."""
        self._seen += size
        total = max(1, self._known_size or self._seen)
        useful = max(1, min(self.slots, total * cost // self._executor.grain))
        return max(1, ceil_div(useful * size, total))


class _TaskMaker:
    """Gives each task its data, its target and its first states, one chunk after another."""

    def __init__(self, chains: Chains, output: Output, feeds: bool, placement: Placement) -> None:
        self._chains, self._output, self._placement = chains, output, placement
        self._keep_output = feeds or chains.offset is not None
        self._offset = None if feeds else chains.offset
        self._states, self._state_bytes = chains.states, len(chains.states) // chains.count
        self._data: Data = memoryview(b"")
        self._latest: dict[int, CutTask] = {}

    def begin(self, data: Data) -> None:
        if done := len(self._data):
            if self._offset is not None:
                self._offset += done
            if seek := self._chains.kernel.seek:
                self._states = seek(self._states, self._data, done)
        self._data, self._stride = data, self._chains.stride or len(data)

    def whole(self, each: int) -> Iterable[Batch]:
        """Whole chains, `each` to a task."""
        tasks = map(self._whole, self._groups(each))
        return [list(tasks)] if len(self._data) <= MAX_TASK_BYTES else ([task] for task in tasks)

    def one_by_one(self, width: int) -> Iterator[Batch]:
        """One chain after another, `width` bytes at a time, so that the output comes in order."""
        for lanes in self._groups(1):
            length = min(self._stride, len(self._data) - lanes.start * self._stride)
            for at in range(0, length, width):
                yield [self._slice(lanes, at, width)]

    def side_by_side(self, each: int, width: int) -> Iterator[Batch]:
        """The same slice of `each` chains in a task, for a core to interleave."""
        unit = self._chains.kernel.unit
        width = max(1, width // unit) * unit
        for at in range(0, self._stride, width):
            for lanes in self._groups(each):
                yield [self._slice(lanes, at, width)]

    def _groups(self, each: int) -> list[range]:
        numbers = range(self._chains.count)
        return [numbers[j : j + each] for j in numbers[::each]]

    def _whole(self, lanes: range) -> CutTask:
        start, stop = lanes.start * self._stride, lanes.stop * self._stride
        part = self._data[start:stop]
        size = self._chains.kernel.output_bytes(self._states, len(part))
        at = self._output.span_at if self._chains.kernel.spans else self._output.at
        target = () if self._offset is None else (at(self._offset + start, size),)
        return self._task(lanes, (part,), self._chains.stride, target)

    def _slice(self, lanes: range, at: int, width: int) -> CutTask:
        width = min(width, self._stride - at)
        starts = [j * self._stride + at for j in lanes]
        parts = tuple(self._data[start : start + width] for start in starts)
        target: tuple[Data, ...] = ()
        if self._offset is not None:
            offsets = [self._offset + start for start in starts]
            target = tuple(map(self._output.at, offsets, map(len, parts)))
        task = self._task(lanes, parts, width, target)
        if seek := task.kernel.seek:
            task.states = seek(task.states, self._data[starts[0] - at :], at)
        return task

    def _task(
        self, lanes: range, parts: tuple[Data, ...], stride: int, target: tuple[Data, ...]
    ) -> CutTask:
        chains, size = self._chains, self._state_bytes
        states = self._states[lanes.start * size : lanes.stop * size]
        task = CutTask(chains.kernel, states, parts, stride, lanes, target, self._keep_output)
        task.chains, task.placement = chains, self._placement
        task.after = task.follower = task.result = None
        if not chains.kernel.seek:
            task.after = self._latest.get(lanes.start)
            self._latest[lanes.start] = task
        return task

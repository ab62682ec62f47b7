"""Runs a plan's steps on an executor: each lane in order, all within one window of bytes."""

from collections import deque
from collections.abc import Iterable, Iterator

from ...common.modes.base import Done, Lanes, Piece, Step, Watcher, ceil_div
from ...common.ranges import FileRange, Payload
from ...common.storage.sinks import Memory, Sink, Staged
from ...common.storage.sources import Source
from ...common.tasks import Task
from .executor import Executor, Ticket

WINDOW_BYTES = 32 << 20
"""The input of the steps that are drawn but not yet handed back, for all workers together."""

_SMALLEST_PIECE = 64 << 10
_LISTEN_EVERY = 256 << 10  # Asking every socket for replies costs as much as sending a small task.
_ROUNDS = 64
"""Pieces for each slot. A link idles one way during the first round, and the other in the last."""


def _piece_bytes(executor: Executor, slots: int, source: Source) -> int:
    if source.shared:  # The data crosses no link of ours, and takes no room here.
        return Executor.piece_bytes
    # Two pieces for each slot fit in the window: one running, and one on its way.
    fitting = max(WINDOW_BYTES // (2 * slots), executor.grain, _SMALLEST_PIECE)
    if source.size is not None:
        fitting = min(fitting, max(source.size // (_ROUNDS * slots), executor.finest_piece))
    return min(executor.piece_bytes, fitting)


def _stays_on_storage(step: Step) -> bool:
    return all(isinstance(part, FileRange) for part in step.data) and step.offsets != ()


class _Entry:
    __slots__ = ("cost", "done", "step")

    def __init__(self, step: Step, cost: int) -> None:
        self.step = step
        self.cost = cost
        self.done: Done | None = None


class Job:
    """The implementation of `modes.plan.Job`, which describes these methods."""

    def __init__(
        self, executor: Executor, source: Source, sink: Sink, watcher: Watcher, weight: int = 1
    ) -> None:
        self.source = source
        self.watcher = watcher
        self.size = source.size
        self.staged = isinstance(sink, Staged)
        self.remote = not executor.local
        self.in_place = executor.local and isinstance(sink, Memory)
        self._executor, self._sink, self._slots = executor, sink, executor.slots
        self._grain = ceil_div(executor.grain, weight)
        self.piece_bytes = _piece_bytes(executor, self._slots, source)
        # A file takes one write at a time, and threads would spin on its lock: `deliver` writes it.
        filled_by_tasks = self.remote or self.in_place
        self._target = sink if isinstance(sink, Staged) and filled_by_tasks else None
        self._running: list[tuple[_Entry, Ticket]] = []
        self._followers: dict[Lanes, deque[_Entry]] = {}

    def whole(self) -> Payload:
        return self.source.whole()

    def shares(self, size: int) -> int:
        return max(1, min(self._slots, size // self._grain))

    def pieces(self, unit: int, *, spread: bool) -> Iterator[Piece]:
        size = max(1, self.piece_bytes // unit) * unit
        if spread and self.size:
            size = min(size, ceil_div(self.size, self.shares(self.size) * unit) * unit)
        offset, data = 0, self.source.take(size)
        while len(data) == size and len(following := self.source.take(size)):
            yield Piece(offset, data, False)
            offset, data = offset + size, following
        yield Piece(offset, data, True)

    def run(self, steps: Iterable[Step]) -> Iterator[Done]:
        window: deque[_Entry] = deque()
        held = unheard = 0
        for step in steps:
            window.append(entry := _Entry(step, self._cost(step)))
            held, unheard = held + entry.cost, unheard + entry.cost
            if step.lanes in self._followers:
                self._followers[step.lanes].append(entry)
            else:
                self._followers[step.lanes] = deque()
                self._start(entry)
            if not self.remote or unheard >= _LISTEN_EVERY:
                self._advance(wait=False)
                unheard = 0
            while window and (window[0].done or held >= WINDOW_BYTES):
                held -= window[0].cost
                yield self._wait_for(window.popleft())
        while window:
            yield self._wait_for(window.popleft())

    def deliver(self, done: Done) -> None:
        step, outcome = done
        if step.offsets and (output := outcome.output) is not None:
            for offset, part in zip(step.offsets, step.data, strict=True):
                self._sink.write(offset, output[: len(part)])
                output = output[len(part) :]
        if step.offsets or step.tagging:
            self.watcher.advanced(sum(map(len, step.data)), outcome)

    def transform(self, steps: Iterable[Step]) -> None:
        for done in self.run(steps):
            self.deliver(done)

    def reserve(self, size: int) -> None:
        self._sink.reserve(size)

    def write(self, offset: int, data: bytes | memoryview) -> None:
        self._sink.write(offset, data)

    def _cost(self, step: Step) -> int:
        """How much of the window a step takes."""
        size = sum(map(len, step.data))
        if self.in_place and size > self.piece_bytes:
            return 0
        if self.source.shared and _stays_on_storage(step):
            size = min(size, WINDOW_BYTES // (4 * self._slots))
        return max(size, 4096)

    def _start(self, entry: _Entry) -> None:
        lanes, data, offsets, stride, tagging = entry.step
        target: tuple[Payload, ...] | None = None if offsets is None else ()
        if offsets and self._target:
            target = tuple(map(self._target.at, offsets, map(len, data)))
        task = Task(
            lanes.kernel,
            lanes.states,
            data,
            stride,
            target,
            lanes.numbers,
            tagging,
            affinity=lanes.affinity,
        )
        self._running.append((entry, self._executor.submit(task)))

    def _advance(self, wait: bool) -> None:
        """Take in finished tasks, and start the steps that waited for their states."""
        self._executor.advance(wait)
        running, self._running = self._running, []
        for entry, ticket in running:
            if (outcome := ticket.outcome) is None:
                self._running.append((entry, ticket))
                continue
            entry.done = Done(entry.step, outcome)
            lanes = entry.step.lanes
            lanes.states = outcome.states
            lanes.worker, lanes.backend = outcome.worker, outcome.backend
            if followers := self._followers[lanes]:
                self._start(followers.popleft())
            else:
                del self._followers[lanes]

    def _wait_for(self, entry: _Entry) -> Done:
        while entry.done is None:
            self._advance(wait=not any(ticket.outcome for _, ticket in self._running))
        return entry.done

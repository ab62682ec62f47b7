"""Runs a task that spans many segments. It holds one at a time, from its input to its target."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack

from . import _native
from .errors import CounterchainError
from .formats.frames import BLOCK, LABEL_BYTES, OVERHEAD, Frame
from .formats.span import Span
from .formats.whole_segment import state_of
from .kernels import SEAL_SPAN, TAG_BYTES, Kernel
from .ranges import Range
from .tasks import Result, Task, digest_of, execute


def execute_span(
    task: Task, digest_key: bytes = b"", run: Callable[[Task], Result] = execute
) -> Result:
    """`run` does each segment. The output is never returned: it goes to the target, if any."""
    with ExitStack() as reading:
        stream = _Stream(task, digest_key, run, reading)
        receipt = ""
        if stream.target is not None:
            receipt = stream.target.store.fill(
                stream.target.offset, len(stream.target), stream.outputs
            )
        else:
            for _ in stream.outputs():
                pass
    result = stream.result()
    result.receipt = receipt
    return result


def if_authentic(state: bytes) -> bytes:
    """What becomes of a span's state if all of its segments pass."""
    span = Span.parse(state)
    return bytes(span._replace(passed=span.segments))


class _Stream:
    def __init__(
        self, task: Task, digest_key: bytes, run: Callable[[Task], Result], reading: ExitStack
    ) -> None:
        self._span = span = Span.parse(task.states)
        self._sealing, self._digest_key = task.kernel.name == SEAL_SPAN, digest_key
        name = _native.SEAL_SEGMENT if self._sealing else _native.OPEN_SEGMENT
        self._kernel, self._run = Kernel(name, "aes", task.kernel.key), run
        takes, gives = span.size, span.stored_bytes
        if not self._sealing:
            takes, gives = gives, takes
        elif len(span.ivs) != BLOCK * span.segments:
            raise CounterchainError("a span takes an IV for each segment")
        source = _one_range(task.data, takes)
        store = reading.enter_context(source.store.in_order(source.offset + takes))
        self._source = Range(store, source.offset, takes)
        self.target = _one_range(task.target, gives) if task.target else None
        self._verdicts: list[bool] = []
        self._digests: list[bytes] = []
        self._compute = 0.0

    def outputs(self) -> Iterator[memoryview]:
        """Each segment's. An upload that fails asks again, and only the last pass counts."""
        self._verdicts, self._digests, self._compute = [], [], 0.0
        rest, keep = self._source, self.target is not None or bool(self._digest_key)
        for frame in self._span.frames():
            size = frame.size if self._sealing else frame.body_bytes + OVERHEAD
            output = self._segment(frame, rest[:size], keep)
            rest = rest[size:]
            if output is not None:
                yield output
                if self._digest_key:  # Last, to cover the bytes until they were stored.
                    self._digests.append(digest_of(output, self._digest_key))

    def result(self) -> Result:
        if len(self._verdicts) < self._span.segments:
            raise CounterchainError("the store took a span before all of it was sent")
        state = bytes(self._span._replace(passed=[*self._verdicts, False].index(False)))
        result = Result(state, b"", None, _native.resolve("aes", None), self._compute)
        if self._digest_key:
            result.digest = _native.sha256(b"".join(self._digests))[:TAG_BYTES]
        return result

    def _segment(self, frame: Frame, data: Range, keep: bool) -> memoryview | None:
        iv, in_place = bytes(BLOCK), True
        if self._sealing:
            iv = self._span.ivs[BLOCK * (frame.number - self._span.first) :][:BLOCK]
        else:
            in_place, data = bytes(data[:LABEL_BYTES]) == frame.label, data[LABEL_BYTES:]
        state = state_of(self._span, frame, iv)
        result = self._run(Task(self._kernel, state, (data,), keep_output=keep))
        self._verdicts.append(in_place and result.states == state[:-1] + b"\1")
        self._compute += result.compute
        return result.output


def _one_range(parts: tuple[object, ...], size: int) -> Range:
    if len(parts) != 1 or not isinstance(parts[0], Range) or len(parts[0]) != size:
        raise CounterchainError(f"this span needs one range of {size} bytes on shared storage")
    return parts[0]

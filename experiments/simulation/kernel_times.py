"""How long a task takes on a whole core."""

from collections.abc import Callable
from statistics import median
from time import sleep

from ...common.errors import CounterchainError
from ...common.formats.frames import BLOCK
from ...common.formats.header import SEGMENT_BYTES
from ...common.formats.span import Span
from ...common.formats.whole_segment import state_of
from ...common.kernels import SEAL_SPAN, SEGMENT_KERNELS
from ...common.protocol import exchange, wire

KernelTime = Callable[[wire.Run, int], float]
"""The seconds for a task with so many bytes."""

_FIRST_WIDTH = 4096
"""A lane's bytes in the first run: whole blocks and whole sectors."""
_SHORT = 4096
"""Up to this size, a task's time is far from proportional to its bytes."""
_LONGEST_RUN, _RUNS = 0.003, 11
_PAUSE = 0.005
"""As on a slowed worker, the better of two runs counts after a pause. A tight loop would be a
quarter too fast, and a first run on cold caches far too slow for a short task."""


def at_speed(speed: float) -> KernelTime:
    """Every kernel does so many bytes a second."""
    return lambda _, size: size / speed


class MeasuredKernels:
    """Times each shape of task here, once. Lanes interleave, so their number matters."""

    def __init__(self) -> None:
        self._per_byte: dict[object, float] = {}

    def __call__(self, run: wire.Run, size: int) -> float:
        each = min(size, SEGMENT_BYTES) if run.kernel == SEAL_SPAN else size
        like = each if each <= _SHORT else 1 << each.bit_length()
        shape = run.kernel, run.cipher, run.backend, run.lanes, bool(run.tag_key), like
        if shape not in self._per_byte:
            self._per_byte[shape] = _usual_per_byte(run, size) if size else 0.0
        return size * self._per_byte[shape]


def _usual_per_byte(run: wire.Run, size: int) -> float:
    """The median of several runs. A slow kernel gets shorter lanes."""
    run = run._replace(source="", target="", digest_key=b"")
    if run.kernel == SEAL_SPAN:  # It does one segment after another.
        frame = next((span := Span.parse(run.states)).frames())
        state = state_of(span, frame, span.ivs[:BLOCK])
        run, size = run._replace(kernel=SEGMENT_KERNELS[0], states=state), frame.size
    whole = run.stride or size
    if whole > _FIRST_WIDTH and run.kernel not in SEGMENT_KERNELS:
        first = min(_compute(run, _FIRST_WIDTH, run.lanes * _FIRST_WIDTH) for _ in range(2))
        width = _FIRST_WIDTH * max(1, int(_LONGEST_RUN / max(first, 1e-9)))
        if width < whole:
            whole, size = width, run.lanes * width
    times = []
    for _ in range(_RUNS):
        sleep(_PAUSE)
        times.append(min(_compute(run, whole, size) for _ in range(2)))
    return median(times) / size


def _compute(run: wire.Run, width: int, size: int) -> float:
    payload = memoryview(bytearray(size))
    reply, _ = exchange.answer(run._replace(stride=run.stride and width), payload, None)
    if isinstance(reply, wire.Refusal):
        raise CounterchainError(f"{run.kernel} could not be timed: {reply.reason}", reply.hint)
    return reply.compute

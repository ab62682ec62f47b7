"""The tasks that a worker answers at once: in one native call, if they have no share or tags."""

from ..common import _native
from ..common.protocol import wire

MAX_BYTES = 64 << 10
"""Up to this size, a task costs less to run at once than to hand to a thread."""

_RUN = wire.Run(0, "", "", "", b"", b"", 0, 0, 1, keep_output=True, hold=0.0)
_RESULT = wire.Result(0, b"", b"", "", 0.0, 0.0, 0.0)
_NUMBERS = {
    "id": (0, (1 << 64) - 1),
    "stride": (0, MAX_BYTES),
    "first_lane": (0, wire.MAX_LANES // 2),
    "lanes": (1, wire.MAX_LANES // 2),
}
_answer = _native.ShortTasks(
    wire.template(_RUN, "kernel", "cipher", "backend", "key", "states", *_NUMBERS),
    _NUMBERS,
    wire.template(_RESULT, "id", "states", "backend", "compute", "busy"),
).answer


def answer(header: bytes, payload: memoryview) -> tuple[bytes, bytes] | None:
    """The encoded `result` and its payload. None leaves the message to the general path."""
    if len(payload) > MAX_BYTES or len(header) > wire.MAX_HEADER_BYTES:
        return None
    return _answer(header, payload)


def is_short(run: wire.Run, payload: memoryview | None) -> bool:
    """Whether it is over too soon to hand it to another thread, even with its hold."""
    return not (run.hold or run.source) and len(payload or b"") <= MAX_BYTES * run.share

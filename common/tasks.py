"""A task is one kernel call. It is pure, so it can run anywhere, and run twice."""

import struct
import time
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from . import _native
from .errors import CounterchainError
from .ranges import Payload, gather, scatter

MAX_TASK_BYTES = (4 << 20) + 4096
"""The most data in a task that is copied or sent: 4 MiB, and room to round up to whole blocks."""

TAG_BYTES = 16


class Kernel(NamedTuple):
    """A native kernel with its key. docs/kernels.md lists the names and their states."""

    name: str
    cipher: str
    key: bytes
    backend: str | None = None

    def __repr__(self) -> str:
        return f"<{self.name} over {self.cipher}>"

    def run(
        self, states: bytes, data: bytes | memoryview, out: memoryview | None, stride: int = 0
    ) -> bytes:
        """Advance lanes on this thread, and return their new states."""
        name, cipher, key, backend = self
        try:
            return _native.run(name, cipher, backend, key, states, data, out, stride)
        except ValueError as error:
            raise CounterchainError(str(error)) from None

    def apply(self, state: bytes, data: bytes) -> bytes:
        """The output for a few blocks that are not worth a task."""
        out = memoryview(bytearray(len(data)))
        self.run(state, data, out)
        return bytes(out)


class Tagging(NamedTuple):
    """Asks for a GMAC tag over each lane's ciphertext, which is the task's output or its input."""

    key: bytes
    segment: int
    of_output: bool

    def __repr__(self) -> str:
        return f"<tags for segment {self.segment}>"

    def tags(self, ciphertext: memoryview, stride: int, lanes: range) -> bytes:
        gmac = AESGCM(self.key).encrypt
        return b"".join(
            gmac(struct.pack(">QI", self.segment, lane + 1), b"", ciphertext[at : at + stride])
            for lane, at in zip(lanes, range(0, len(lanes) * stride, stride), strict=True)
        )


class Task(NamedTuple):
    """The next step of one lane, or of several that a core interleaves."""

    kernel: Kernel
    states: bytes
    data: tuple[Payload, ...]
    """Joined end to end, then dealt to the lanes `stride` bytes each (0: all to one lane)."""
    stride: int = 0
    target: tuple[Payload, ...] | None = ()
    """Where the output goes. With no parts it comes back in the outcome; None drops it."""
    lanes: range = range(1)
    """Which of the message's lanes these are."""
    tagging: Tagging | None = None
    pin: int | None = None
    """The index of the worker that must run it."""
    hold: float = 0.0
    """The seconds for which a worker must appear busy with it, to emulate a slower machine."""
    affinity: int | None = None
    """A job's tasks with one seat keep to one worker, and other seats avoid it if they can."""

    def __repr__(self) -> str:
        return f"<task {self.kernel.name}, {self.size} bytes>"

    @property
    def size(self) -> int:
        return sum(map(len, self.data))


class Outcome(NamedTuple):
    states: bytes
    tags: bytes
    output: memoryview | None
    """Present only if the task had no target to put it in."""
    backend: str
    compute: float
    """Seconds in the kernel."""
    worker: str = "this process"
    busy: float = 0.0
    """Seconds for which the task had a worker's core: `compute`, its I/O, or the emulated time."""
    queued: float = 0.0
    """Seconds that it waited on the worker for a core."""
    sent: float = 0.0
    received: float = 0.0
    """With `sent`, when it left and came back, by the coordinator's `time.perf_counter`."""
    attempts: int = 1

    def __repr__(self) -> str:
        return f"<outcome from {self.worker}>"


def execute(task: Task, may_overwrite: bool = False) -> Outcome:
    """Run a task on this thread. Its input is read once, so tags and kernel see the same bytes.

    Input that is `may_overwrite`, or was copied to get here, may be overwritten.
    """
    kernel, target, tagging = task.kernel, task.target, task.tagging
    data = gather(task.data)
    may_overwrite = may_overwrite or all(data is not part for part in task.data)
    tags_input = tagging and not tagging.of_output
    out = direct = None
    if target and len(target) == 1 and isinstance(target[0], memoryview):
        out = direct = target[0]
    elif may_overwrite and kernel.name == "cbc-encrypt" and not (data.readonly or tags_input):
        out = data
    elif target is not None or (tagging and tagging.of_output):
        out = _native.scratch(len(data))

    started = time.perf_counter()
    states = kernel.run(task.states, data, out, task.stride)
    tags = b""
    if tagging:
        tags = tagging.tags(data if tags_input or out is None else out, task.stride, task.lanes)
    compute = time.perf_counter() - started

    if target and out is not None and direct is None:
        scatter(out, target)
    backend = _native.resolve(kernel.cipher, kernel.backend)
    return Outcome(states, tags, out if target == () else None, backend, compute)

"""A task is one kernel call. It is pure, so it can run anywhere, and run twice."""

from time import perf_counter

from . import _native
from .kernels import Kernel, Tagging
from .ranges import Data, gather

MAX_TASK_BYTES = (4 << 20) + 4096
"""The most data in a task that is copied or sent: 4 MiB, and enough to round up to whole blocks."""


class Task:
    """Advances one lane, or several that a core interleaves."""

    __slots__ = ("data", "keep_output", "kernel", "lanes", "size", "states", "stride", "target")

    def __init__(
        self,
        kernel: Kernel,
        states: bytes,
        data: tuple[Data, ...],
        stride: int = 0,
        lanes: range = range(1),
        target: tuple[Data, ...] = (),
        keep_output: bool = True,
    ) -> None:
        self.kernel = kernel
        self.states = states
        self.data = data
        """Joined end to end, then dealt to the lanes `stride` bytes each (0: all to one lane)."""
        self.size = sum(map(len, data))
        self.stride = stride
        self.lanes = lanes
        """Which of the message's chains these are."""
        self.target = target
        """Where the output belongs, if anywhere. Whoever can reach it may fill it."""
        self.keep_output = keep_output
        """If false, only states and tags are wanted."""

    @property
    def output_bytes(self) -> int:
        return self.kernel.output_bytes(self.states, self.size)

    def copy(self) -> "Task":
        work = self.kernel, self.states, self.data, self.stride, self.lanes
        return Task(*work, self.target, self.keep_output)

    def __repr__(self) -> str:
        return f"<task {self.kernel.name}, {self.size} bytes>"


class Result:
    """A task's last states, tags and output, and where and how quickly it ran."""

    worker_index = -1
    """The worker's place in its cluster, if one ran it."""
    digest = b""
    """The output's digest, if that was asked for and the worker can make one."""
    receipt = ""
    """What the target's store gave for the output, such as the ETag of a part."""

    def __init__(
        self,
        states: bytes,
        tags: bytes,
        output: memoryview | None,
        backend: str,
        compute: float,
        worker: str = "this process",
        busy: float = 0.0,
        queued: float = 0.0,
        sent: float = 0.0,
        received: float = 0.0,
        attempts: int = 1,
    ) -> None:
        self.states, self.tags = states, tags
        self.output = output
        """Absent if it was not wanted, or is in the task's target already."""
        self.worker, self.backend, self.attempts = worker, backend, attempts
        self.compute = compute
        """Seconds in the kernel."""
        self.busy = busy
        """Seconds for which it had a worker's core: `compute`, its I/O, or the emulated time."""
        self.queued = queued
        """Seconds that it waited on the worker for a core."""
        self.sent, self.received = sent, received
        """When it left and came back, by the coordinator's `time.perf_counter`."""

    def __repr__(self) -> str:
        return f"<result from {self.worker}>"


def execute(task: Task, may_overwrite: bool = False) -> Result:
    """Run a task on this thread. Its input is read once, so tags and kernel see the same bytes.

    Its own copy of the input, if it needs one, may be overwritten in any case.
    """
    kernel, target = task.kernel, task.target
    reads_itself = kernel.whole_segment and len(task.data) == 1
    data = task.data[0] if reads_itself else gather(task.data)
    may_overwrite = may_overwrite or all(data is not part for part in task.data)
    out = output = None
    if len(target) == 1 and isinstance(target[0], memoryview):
        out = target[0]
    elif may_overwrite and kernel.in_place and isinstance(data, memoryview) and not data.readonly:
        out = output = data
    elif task.keep_output:
        out = output = _native.scratch(task.output_bytes)

    started = perf_counter()
    if kernel.whole_segment:
        states, tags = kernel.run_segment(task.states, data, out), b""
    else:
        assert isinstance(data, memoryview)
        states, tags = kernel.run_and_tag(task.states, data, out, task.stride, task.lanes)
    compute = perf_counter() - started
    backend = _native.resolve(kernel.cipher, kernel.backend)
    return Result(states, tags, output if task.keep_output else None, backend, compute)


def digest_of(output: memoryview, key: bytes) -> bytes:
    """A GMAC, by which two machines can compare outputs without sending them."""
    return Tagging(key, 0, of_output=True).tags(output, len(output) or 1, range(1))

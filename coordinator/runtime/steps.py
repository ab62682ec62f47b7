"""Runs a long task in steps of some milliseconds, between which it can be stopped.

Python handles no signal during a native call, and a job cannot end while a thread has its buffers.
"""

from collections.abc import Callable

from ...common import _native
from ...common.kernels import Kernel
from ...common.tasks import Task

_LEAST_STEP = 4096
_STEPS = {
    "masked-bytewise": _LEAST_STEP,
    "masked": 2 << 20,
    "textbook": 256 << 10,
    "portable": 1 << 20,
}


def stoppable(task: Task, between_steps: Callable[[], None] = lambda: None) -> Task:
    """The same work, which a signal can stop, and `between_steps` too by raising."""
    if task.size <= _LEAST_STEP or task.size <= (step := _step_bytes(task.kernel)):
        return task
    kernel = _InSteps(*task.kernel)
    kernel.step, kernel.lanes, kernel.between_steps = step, len(task.lanes), between_steps
    (in_steps := task.copy()).kernel = kernel
    return in_steps


def _step_bytes(kernel: Kernel) -> int:
    """Whole blocks and sectors. Steps are long, since threads meet at the GIL between them."""
    if kernel.cipher == "ecsc" and kernel.backend == "textbook":
        return _LEAST_STEP
    step = _STEPS.get(kernel.backend or "", 8 << 20 if kernel.cipher == "aes" else 2 << 20)
    return max(1, step // kernel.passes // _LEAST_STEP) * _LEAST_STEP


class _InSteps(Kernel):
    step: int
    lanes: int
    between_steps: Callable[[], None]

    def run(
        self, states: bytes, data: bytes | memoryview, out: memoryview | None, stride: int = 0
    ) -> bytes:
        data = data if isinstance(data, memoryview) else memoryview(data)
        stride = stride or len(data)
        if self.lanes > 1 and (self.name == "cbc-encrypt" or (self.traced and not self.seek)):
            return self._side_by_side(states, data, out, stride)
        size = len(states) // self.lanes
        return b"".join(
            self._lane(states[j * size : (j + 1) * size], data, out, j * stride, (j + 1) * stride)
            for j in range(self.lanes)
        )

    def _lane(
        self, state: bytes, data: memoryview, out: memoryview | None, start: int, stop: int
    ) -> bytes:
        for at in range(start, min(stop, len(data)), self.step):
            self.between_steps()
            step = slice(at, min(at + self.step, stop))
            part = data[step]
            state = super().run(state, part, part if out is data else out and out[step])
        return state

    def _side_by_side(
        self, states: bytes, data: memoryview, out: memoryview | None, stride: int
    ) -> bytes:
        """Chains are fast only while a core interleaves them."""
        out = _native.scratch(len(data)) if out is None else out
        width = self.step // self.lanes // 16 * 16
        for at in range(0, stride, width):
            self.between_steps()
            states = self.run_slice(states, data, out, stride, (at, width))
        return states

"""A segment that is one task and one native call: for threads, and workers on shared storage."""

from typing import Self

from .._native import OPEN_SEGMENT, SEAL_SEGMENT, scratch
from ..kernels import Kernel
from ..modes.base import Job
from ..ranges import Data
from .frames import BLOCK, Frame, Shape
from .header import FileKeys, Header
from .segment import Segment


def state_of(shape: Shape, frame: Frame, iv: bytes) -> bytes:
    """Its last byte comes back as 1 if the segment is authentic."""
    return frame.place(shape) + bytes([shape.processes]) + iv + b"\0"


class WholeSegment(Segment):
    def __init__(
        self,
        kernel: str,
        header: Header,
        keys: FileKeys,
        frame: Frame,
        data: Data,
        offset: int | None,
        iv: bytes = bytes(BLOCK),
    ) -> None:
        state = state_of(header, frame, iv)
        super().__init__(Kernel(kernel, "aes", keys.for_segments), state, data, offset)
        self.frame, self._input = frame, data

    @classmethod
    def to_seal(
        cls, header: Header, keys: FileKeys, frame: Frame, plaintext: Data, iv: bytes
    ) -> Self:
        return cls(SEAL_SEGMENT, header, keys, frame, plaintext, frame.offset(header), iv)

    @classmethod
    def to_open(
        cls, header: Header, keys: FileKeys, frame: Frame, stored: Data, offset: int | None
    ) -> Self:
        return cls(OPEN_SEGMENT, header, keys, frame, stored, offset)

    def run_here(self) -> memoryview | None:
        """On this thread, outside any job: its output, unless it is not authentic."""
        out = scratch(self.kernel.output_bytes(self.states, len(self._input)))
        return out if self.kernel.run_segment(self.states, self._input, out)[-1] else None

    def seal(self, job: Job) -> None:
        job.release(self)

    def open(self, job: Job) -> bool:
        if authentic := self.last_states[-1] == 1:
            job.release(self)
        return authentic

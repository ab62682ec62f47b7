"""A file as spans, which workers read and write. The coordinator sees its header and last label."""

import os
from collections import deque
from collections.abc import Iterator

from ..kernels import OPEN_SPAN, SEAL_SPAN, Kernel
from ..modes.base import Chains, Job
from ..ranges import Data
from .frames import BLOCK, Frame, file_size, frames_from, plaintext_size, read_frames
from .header import FileKeys, Header
from .span import Span


def seal(job: Job, header: Header, keys: FileKeys, each: int) -> None:
    """With `each` segments to a span."""
    assert job.size is not None

    def work(span: Span) -> _Work:
        span = span._replace(ivs=os.urandom(BLOCK * span.segments))
        return _Work(
            SEAL_SPAN, keys, span, job.read(span.size), Frame(span.first, 0).offset(header)
        )

    deque(job.run_each(map(work, _spans(header, job.size, each))), 0)


def first_bad(job: Job, header: Header, keys: FileKeys, each: int, keep: bool) -> Frame | None:
    """Open them all, and return the first segment that fails its check. A misplaced one raises."""
    size = plaintext_size(header, job.whole(), on_device=False)
    if file_size(header, size) != job.size:
        deque(read_frames(job, header), 0)  # It will say what is wrong, and where.

    def work(span: Span) -> _Work:
        offset = Frame(span.first, 0).start(header) if keep else None
        return _Work(OPEN_SPAN, keys, span, job.read(span.stored_bytes), offset)

    for done in job.run_each(map(work, _spans(header, size, each))):
        if (passed := Span.parse(done.last_states).passed) != done.span.segments:
            number = done.span.first + min(passed, done.span.segments - 1)
            return next(frames_from(number, job.whole(), job.label, header))[0]
    return None


def _spans(header: Header, size: int, each: int) -> Iterator[Span]:
    step, shape = each * header.segment_bytes, (header.segment_bytes, header.processes)
    for start in range(0, size or 1, step):
        first, left = start // header.segment_bytes, size - start
        yield Span(first, min(step, left), *shape, last=left <= step)


class _SpanKernel(Kernel):
    def output_bytes(self, states: bytes, size: int) -> int:
        span = Span.parse(states)
        return span.stored_bytes if self.name == SEAL_SPAN else span.size


class _Work(Chains):
    def __init__(
        self, kernel: str, keys: FileKeys, span: Span, data: Data, offset: int | None
    ) -> None:
        super().__init__(_SpanKernel(kernel, "aes", keys.for_segments), bytes(span), data, offset)
        self.span = span

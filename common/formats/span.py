"""Segments in a row, as one task for a worker on shared storage, and that task's state."""

import struct
from collections.abc import Iterator
from typing import NamedTuple, Self

from ..errors import CounterchainError
from ..kernels import MAX_SPAN_SEGMENTS
from .frames import BLOCK, OVERHEAD, Frame
from .header import SEGMENT_SIZES

_FIELDS = struct.Struct(">QQIB?H")


class Span(NamedTuple):
    first: int
    """The number of its first segment."""
    size: int
    """The length of its plaintext."""
    segment_bytes: int
    processes: int
    last: bool
    """Whether it ends the file, and so has a segment that is not full."""
    passed: int = 0
    """Once it has run: how many of its segments came before any that is not authentic."""
    ivs: bytes = b""
    """To seal it, one for each segment."""

    def __bytes__(self) -> bytes:
        return _FIELDS.pack(*self[:-1]) + self.ivs

    @classmethod
    def parse(cls, state: bytes | bytearray) -> Self:
        """Check it too, since it may have come off the network."""
        if len(state) >= _FIELDS.size:
            span = cls._make([*_FIELDS.unpack_from(state), bytes(state[_FIELDS.size :])])
            if span.segment_bytes in SEGMENT_SIZES and span._is_possible():
                return span
        raise CounterchainError("that is not the state of a span")

    @property
    def segments(self) -> int:
        return self.size // self.segment_bytes + self.last

    @property
    def stored_bytes(self) -> int:
        return self.size - self.size % BLOCK + self.segments * OVERHEAD

    def frames(self) -> Iterator[Frame]:
        for index in range(self.segments):
            size = min(self.segment_bytes, self.size - index * self.segment_bytes)
            yield Frame(self.first + index, size)

    def _is_possible(self) -> bool:
        full, rest = divmod(self.size, self.segment_bytes)
        fits = full <= MAX_SPAN_SEGMENTS and self.first < 1 << 62
        return fits and (self.last or (full > 0 and not rest))

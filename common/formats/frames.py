"""How segments lie in a file, and what can be told about them without the key."""

import struct
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from ..errors import AuthenticationError
from ..ranges import Data, Reader
from .header import COPY_HINT, HEADER_BYTES, HMAC_BYTES, Header, with_checksum

BLOCK = 16
_PLACE = struct.Struct(">QI")
LABEL_BYTES = _PLACE.size + 4

OVERHEAD = LABEL_BYTES + 3 * BLOCK + HMAC_BYTES
"""A segment's bytes besides its whole blocks: label, counter, final block, MAC and HMAC."""


class Frame(NamedTuple):
    """A segment's place. Only the last one holds less than the header's segment size."""

    number: int
    size: int
    """Of its plaintext."""

    @property
    def body_bytes(self) -> int:
        return self.size - self.size % BLOCK

    @property
    def label(self) -> bytes:
        return with_checksum(_PLACE.pack(*self))

    def offset(self, header: Header) -> int:
        return HEADER_BYTES + self.number * (header.segment_bytes + OVERHEAD)


def file_size(header: Header, plaintext_bytes: int) -> int:
    last = Frame(*divmod(plaintext_bytes, header.segment_bytes))
    return last.offset(header) + last.body_bytes + OVERHEAD


def read_header(source: Reader) -> Header:
    return Header.parse(bytes(source.read(HEADER_BYTES)), source.label)


def read_frames(source: Reader, header: Header) -> Iterator[tuple[Frame, Data]]:
    """Each segment's frame and what follows its label, with every misplacement named."""

    def refused(problem: str) -> AuthenticationError:
        return AuthenticationError(f"{source.label} {problem}", COPY_HINT)

    for number in count():
        nth = f"segment {number + 1}"
        label = bytes(source.read(LABEL_BYTES))
        if not label:
            raise refused(f"is truncated: it ends where {nth} should begin")
        if len(label) < LABEL_BYTES:
            raise refused(f"is truncated: it ends inside {nth}")
        frame = Frame(*_PLACE.unpack_from(label))
        if frame.label != label or frame.size > header.segment_bytes:
            raise refused(f"is damaged at the start of {nth}")
        if frame.number < number:
            raise refused(f"has a repeated segment: number {frame.number + 1} comes again")
        if frame.number > number:
            raise refused(
                f"has segments swapped or missing: number {frame.number + 1} is in place of {nth}"
            )
        size = frame.body_bytes + OVERHEAD - LABEL_BYTES
        if len(stored := source.read(size)) < size:
            raise refused(f"is truncated: it ends inside {nth}")
        last = frame.size < header.segment_bytes
        if last and len(source.read(1)):
            raise refused("has data appended after its last segment")
        yield frame, stored
        if last:
            return

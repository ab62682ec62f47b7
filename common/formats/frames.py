"""How segments lie in a file, and what can be told about them without the key."""

import struct
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, Protocol

from ..errors import AuthenticationError
from ..ranges import Data, Reader
from .header import COPY_HINT, HMAC_BYTES, MAGIC, Header, with_checksum
from .header_versions import HEADER_SIZES, header_size

BLOCK = 16
_PLACE = struct.Struct(">QI")
LABEL_BYTES = _PLACE.size + 4

OVERHEAD = LABEL_BYTES + 3 * BLOCK + HMAC_BYTES
"""A segment's bytes besides its whole blocks: label, counter, final block, MAC and HMAC."""

RESCUE_HINT = f"{COPY_HINT}; or keep what is left: decrypt it with --salvage"
START_BYTES = HEADER_SIZES[-1] + LABEL_BYTES


class Shape(Protocol):
    """What all the segments of a file have in common."""

    @property
    def segment_bytes(self) -> int: ...

    @property
    def processes(self) -> int: ...


class Frame(NamedTuple):
    """A segment's place. Only the last one holds less than the header's segment size."""

    number: int
    size: int
    """The length of its plaintext."""

    @property
    def body_bytes(self) -> int:
        return self.size - self.size % BLOCK

    @property
    def label(self) -> bytes:
        return with_checksum(_PLACE.pack(*self))

    def place(self, header: Shape) -> bytes:
        """What its HMAC binds: the label, and whether it is the last."""
        return self.label + bytes([self.size < header.segment_bytes])

    def start(self, header: Header) -> int:
        """Where it begins in the plaintext."""
        return self.number * header.segment_bytes

    def offset(self, header: Header) -> int:
        """Where it begins in the file."""
        return header.size + self.number * (header.segment_bytes + OVERHEAD)


def file_size(header: Header, plaintext_bytes: int) -> int:
    last = Frame(*divmod(plaintext_bytes, header.segment_bytes))
    return last.offset(header) + last.body_bytes + OVERHEAD


def frame_of(label: bytes, header: Header) -> Frame | None:
    """None if the label is damaged."""
    frame = Frame(*_PLACE.unpack_from(label.ljust(LABEL_BYTES)))
    return frame if frame.label == label and frame.size <= header.segment_bytes else None


def last_number(header: Header, file: Data, on_device: bool) -> int:
    """Which segment should be the last. To find it on a device, this reads every label."""
    most = (len(file) - header.size) // (header.segment_bytes + OVERHEAD)
    for number in range(most if on_device else 0):
        if _frame_in(file, header, number) != (number, header.segment_bytes):
            return number
    return most


def plaintext_size(header: Header, file: Data, on_device: bool) -> int:
    """From the last label. If that is lost, only the segments before it count."""
    last = _frame_in(file, header, number := last_number(header, file, on_device))
    return number * header.segment_bytes + (last.size if last else 0)


def _frame_in(file: Data, header: Header, number: int) -> Frame | None:
    return frame_of(bytes(file[Frame(number, 0).offset(header) :][:LABEL_BYTES]), header)


def holds_plaintext(start: bytes) -> bool:
    """Whether a file with these first `START_BYTES` is encrypted, and its plaintext not empty."""
    return (
        start.startswith(MAGIC) and start[header_size(start) :][:LABEL_BYTES] != Frame(0, 0).label
    )


def read_frames(
    source: Reader, header: Header, on_device: bool = False, first: int = 0
) -> Iterator[tuple[Frame, Data]]:
    """Each segment's frame and what follows its label, with every misplacement named.

    A device goes on past the last segment, with whatever it held before.
    """

    def refused(problem: str) -> AuthenticationError:
        return AuthenticationError(f"{source.label} {problem}", RESCUE_HINT)

    for number in count(first):
        nth = f"segment {number}"
        label = bytes(source.read(LABEL_BYTES))
        if not label:
            raise refused(f"is truncated: it ends where {nth} should begin")
        if len(label) < LABEL_BYTES:
            raise refused(f"is truncated: it ends inside {nth}")
        if not (frame := frame_of(label, header)):
            raise refused(f"is damaged at the start of {nth}")
        if frame.number < number:
            raise refused(f"has a repeated segment: number {frame.number} comes again")
        if frame.number > number:
            raise refused(
                f"has segments swapped or missing: number {frame.number} is in place of {nth}"
            )
        size = frame.body_bytes + OVERHEAD - LABEL_BYTES
        if len(stored := source.read(size)) < size:
            raise refused(f"is truncated: it ends inside {nth}")
        last = frame.size < header.segment_bytes
        if last and not on_device and len(source.read(1)):
            end = file_size(header, frame.start(header) + frame.size)
            raise AuthenticationError(
                f"{source.label} has data appended after its last segment",
                f"if it is a copy of a whole device, keep its first {end} bytes; or {COPY_HINT}",
            )
        yield frame, stored
        if last:
            return


def frames_from(
    number: int, file: Data, label: str, header: Header, on_device: bool = False
) -> Iterator[tuple[Frame, Data]]:
    """As `read_frames`, from one segment of a file that can be read at any offset."""
    rest = _Rest(file[Frame(number, 0).offset(header) :], label)
    return read_frames(rest, header, on_device, number)


class _Rest:
    size: int | None = None

    def __init__(self, data: Data, label: str) -> None:
        self._data, self.label = data, label

    def read(self, size: int) -> Data:
        part, self._data = self._data[:size], self._data[size:]
        return part

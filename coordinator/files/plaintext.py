"""An encrypted file's plaintext at any offset, decrypted on this thread a segment at a time."""

from collections.abc import Iterator

from ...common.errors import CounterchainError
from ...common.formats.codec import not_authentic
from ...common.formats.frames import Frame, frames_from, last_number, read_frames
from ...common.formats.header_versions import read_header
from ...common.formats.keyring import Keyring
from ...common.formats.whole_segment import WholeSegment
from ...common.modes.base import Job
from ...common.ranges import Data
from ...common.storage.inputs import Input


class Plaintext:
    """Only the segments that are asked for are read. A stream can only go forward."""

    def __init__(self, source: Input | Job, keyring: Keyring, on_device: bool = False) -> None:
        self.label, self.seekable = source.label, source.size is not None
        self._header = header = read_header(source)
        self._keys = header.unlock(keyring, source.label)
        self._source, self._on_device = source, on_device
        self._stream = read_frames(source, header, on_device)
        self._last = last_number(header, source.whole(), on_device) if self.seekable else None
        self._frame: Frame | None = None
        self._segment = memoryview(b"")

    def at(self, offset: int) -> memoryview:
        """From `offset` to the end of its segment. Only the authentic end gives nothing."""
        header, frame = self._header, self._frame
        number = offset // header.segment_bytes
        if not (frame and (frame.number == number or self._ends_before(frame, number))):
            frame = self._load(number)
        return self._segment[offset - frame.start(header) :]

    def size(self) -> int:
        """As the last segment vouches for it. A stream must have been read to its end."""
        if self._last is not None:
            self.at(self._last * self._header.segment_bytes)
        assert self._frame
        return self._frame.start(self._header) + self._frame.size

    def _ends_before(self, frame: Frame, number: int) -> bool:
        return frame.size < self._header.segment_bytes and frame.number < number

    def _load(self, number: int) -> Frame:
        for frame, stored in self._frames_from(number):
            if frame.number == number or self._ends_before(frame, number):
                segment = WholeSegment.to_open(self._header, self._keys, frame, stored, None)
                if (plaintext := segment.run_here()) is None:
                    raise not_authentic(self.label, frame)
                self._frame, self._segment = frame, plaintext
                return frame
        raise CounterchainError(
            f"{self.label} is a stream, and cannot be read on after an error", "open it again"
        )

    def _frames_from(self, number: int) -> Iterator[tuple[Frame, Data]]:
        if self._last is None:
            return self._stream
        number, file = min(number, self._last), self._source.whole()
        return frames_from(number, file, self.label, self._header, self._on_device)

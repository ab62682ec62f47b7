"""Rescues every authentic segment of a damaged file, wherever the damage has moved it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from ...common.errors import AuthenticationError, CounterchainError
from ...common.formats.frames import BLOCK, LABEL_BYTES, OVERHEAD, Frame, frame_of
from ...common.formats.header import CHECKSUM_BYTES, COPY_HINT, MAGIC, Header, with_checksum
from ...common.formats.header_versions import HEADER_SIZES, header_size, parse_header
from ...common.formats.keyring import Keyring
from ...common.formats.whole_segment import WholeSegment
from ...common.modes.base import Job

_LONGEST_REPAIR = 2048
"""The longest header to repair. Trying every value of every byte takes quadratic time."""
_SEARCH_BYTES = 1 << 20
_TRIES = 8
"""Bytes to try opening for each byte searched. Forged 16-byte labels could each cost a segment."""
_MOST_ZEROS = 1 << 30
"""How far the output may outgrow the input, since a segment can carry any number."""


class _Run(NamedTuple):
    """Authentic segments that follow each other, as they should."""

    first: int
    at: int
    last: Frame


class Salvage:
    """A plan. Its output has zeros where segments are lost, and is worth committing even so."""

    damage: AuthenticationError | None = None
    """The error to raise once the output is committed."""

    def __init__(self, keyring: Keyring, on_device: bool, force: bool) -> None:
        self._keyring, self._on_device, self._force = keyring, on_device, force

    def __call__(self, job: Job) -> None:
        self._job, self._file = job, job.spooled()
        start = bytes(self._file[: HEADER_SIZES[-1]])
        self._header = header = _repaired_header(start, job.label)
        self._keys = header.unlock(self._keyring, job.label)
        self._intact = start.startswith(bytes(header))
        self._last: Frame | None = None
        """The last segment, if at least its label has survived."""
        job.watcher.started(2 * len(self._file))
        found = self._find_segments()
        if not found:
            raise AuthenticationError(f"no segment of {job.label} is authentic", COPY_HINT)
        self._check_size(max(run.last.start(header) for run in found))
        lost = self._write(found)
        if lost or not self._intact:
            self.damage = _report(job.label, lost)

    def _check_size(self, size: int) -> None:
        if size > len(self._file) + _MOST_ZEROS and not self._force:
            raise CounterchainError(
                f"the segments of {self._job.label} lie so far apart that the output would have "
                f"over {size:,} bytes, mostly zeros",
                "if the original was that large, add --force",
            )

    def _find_segments(self) -> list[_Run]:
        found: list[_Run] = []
        at, number = self._header.size, 0
        while at < len(self._file):
            expected = at, number
            if not (frame := self._first_authentic(at, number)):
                self._intact = False
                at, frame = self._search(at, number)
                if not frame:
                    break
            self._intact &= frame.number == number and frame == self._label_at(at)
            if found and (at, frame.number) == expected and found[-1].last != self._last:
                found[-1] = found[-1]._replace(last=frame)
            else:
                found.append(_Run(frame.number, at, frame))
            if frame.size < self._header.segment_bytes:
                self._last = frame
                if self._on_device:
                    break
            number = frame.number + 1
            at += frame.body_bytes + OVERHEAD
            self._job.watcher.passed(frame.body_bytes + OVERHEAD)
        return found

    def _first_authentic(self, at: int, number: int) -> Frame | None:
        """The segment at `at`. The HMAC binds its label, so a damaged one can be guessed."""
        guesses = [self._label_at(at), Frame(number, self._header.segment_bytes)]
        body = len(self._file) - at - OVERHEAD
        if 0 <= body < self._header.segment_bytes and not body % BLOCK:
            guesses += [Frame(number, body + rest) for rest in range(BLOCK)]
        frames = filter(None, dict.fromkeys(guesses))
        return next((it for it in frames if self._open(it, at) is not None), None)

    def _search(self, start: int, number: int) -> tuple[int, Frame | None]:
        """The next authentic segment past the damaged one at `start`, whose `number` is known."""
        stride = self._header.segment_bytes + OVERHEAD
        for step, at in enumerate(range(start, len(self._file), stride)):
            if step and (frame := self._first_authentic(at, number + step)):
                return at, frame
            self._note_last(at, number + step)
            budget = _TRIES * stride
            for moved, frame in self._labels(at + 1, at + stride):
                if (budget := budget - frame.size - OVERHEAD) < 0:
                    break
                if self._open(frame, moved) is not None:
                    return moved, frame
            self._job.watcher.passed(stride)
        return len(self._file), None

    def _note_last(self, at: int, number: int) -> None:
        frame = self._label_at(at)
        if frame and frame.number == number and frame.size < self._header.segment_bytes:
            self._last = self._last or frame

    def _labels(self, start: int, stop: int) -> Iterator[tuple[int, Frame]]:
        """The labels that begin in this range. One has three zeros first, and is not all zeros."""
        for at in range(start, stop, _SEARCH_BYTES):
            window = bytes(self._file[at : min(at + _SEARCH_BYTES, stop) + LABEL_BYTES - 1])
            for zeros in re.finditer(rb"\0\0\0+", window):
                for offset in range(max(zeros.start(), zeros.end() - LABEL_BYTES), zeros.end() - 2):
                    if frame := frame_of(window[offset : offset + LABEL_BYTES], self._header):
                        yield at + offset, frame

    def _label_at(self, at: int) -> Frame | None:
        return frame_of(bytes(self._file[at : at + LABEL_BYTES]), self._header)

    def _open(self, frame: Frame, at: int) -> memoryview | None:
        stored = self._file[at + LABEL_BYTES : at + frame.body_bytes + OVERHEAD]
        if len(stored) < frame.body_bytes + OVERHEAD - LABEL_BYTES:
            return None
        return WholeSegment.to_open(self._header, self._keys, frame, stored, None).run_here()

    def _segments_of(self, run: _Run) -> Iterator[tuple[Frame, int]]:
        size = self._header.segment_bytes
        for step, number in enumerate(range(run.first, run.last.number + 1)):
            frame = run.last if number == run.last.number else Frame(number, size)
            yield frame, run.at + step * (size + OVERHEAD)

    def _write(self, found: list[_Run]) -> list[tuple[int, int | None]]:
        """Return the lost ranges. One with no end goes on for as long as the plaintext did."""
        job, header, done = self._job, self._header, 0
        lost: list[tuple[int, int | None]] = []

        def lose(end: int) -> None:
            if end > done:
                lost.append((done, end))
                for at in range(done, end, header.segment_bytes):
                    job.write(at, bytes(min(header.segment_bytes, end - at)))
                    job.watcher.passed(0)

        job.reserve(0)
        for frame, at in chain.from_iterable(map(self._segments_of, sorted(found))):
            if frame.start(header) >= done and (plaintext := self._open(frame, at)) is not None:
                lose(frame.start(header))
                job.write(frame.start(header), plaintext)
                job.watcher.passed(len(plaintext))
                done = frame.start(header) + frame.size
        if self._last and self._last.start(header) + self._last.size >= done:
            lose(self._last.start(header) + self._last.size)
        else:
            lost.append((done, None))
        return lost


def _repaired_header(start: bytes, label: str) -> Header:
    """The checksum shows which one byte is wrong, if it is only one. The HMAC then confirms it."""
    try:
        return parse_header(start, label)
    except CounterchainError:
        for candidate in _one_byte_away(start[:_LONGEST_REPAIR]):
            with suppress(CounterchainError):
                return parse_header(candidate, label)
        raise


def _one_byte_away(start: bytes) -> Iterator[bytes]:
    """The headers that differ from `start` in one byte, and whose checksum holds."""
    if sum(a != b for a, b in zip(start, MAGIC, strict=False)) > 1:
        return
    for at in range(min(len(start), max(header_size(start), HEADER_SIZES[0]))):
        for value in range(256):
            candidate = start[:at] + bytes([value]) + start[at + 1 :]
            candidate = candidate[: header_size(candidate)]
            if with_checksum(candidate[:-CHECKSUM_BYTES]) == candidate:
                yield candidate


def _report(label: str, lost: list[tuple[int, int | None]]) -> AuthenticationError:
    if not lost:
        return AuthenticationError(
            f"{label} is damaged, but all of its plaintext was recovered", "encrypt that anew"
        )
    lines = [
        f"from offset {start} to the end, however long that was"
        if end is None
        else f"from offset {start} to {end}: {end - start} bytes, now zeros"
        for start, end in lost
    ]
    return AuthenticationError(
        "\n  ".join([f"{label} is damaged, and this much of its plaintext is lost:", *lines]),
        "all other bytes of the output are authentic, and at their places",
    )

"""An output on S3. Nothing shows until the commit, and whatever is not committed is aborted."""

import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from ... import _native
from ...errors import CounterchainError
from ...platform import signals
from ...ranges import Data, Range, SharedName
from ..outputs import StreamOutput
from ..spool import Spool
from .multipart import AT_ONCE, Multipart
from .part import LEAST_BYTES, MOST_PARTS, Part, put
from .s3_client import Requests, S3Error

_FIRST_BYTES, _DOUBLING = 8 << 20, 1000
"""Parts double in size after every so many, so that 10,000 of them hold 7.8 TiB."""
_PLANNED_PARTS = MOST_PARTS * 99 // 100
"""An announced size may be a little short."""
_MEMORY_BYTES = 24 << 20
"""For the parts in hand. Where that would hold only one, they wait in temporary files."""
_REPAIRS = 3


def part_bytes(number: int, expected: int) -> int:
    """The size of a part, counted from 1, of an object that is to have `expected` bytes or more."""
    if expected:
        needed = max(_FIRST_BYTES, expected // _PLANNED_PARTS + 1)
        if (number - 1) * needed < expected + expected // 200:
            return needed
    return max(_FIRST_BYTES << (number - 1) // _DOUBLING, expected // _PLANNED_PARTS)


class Upload(StreamOutput):
    """Either the job writes it in order, or it writes a header and workers upload the parts."""

    remote = True

    def __init__(self, requests: Requests, shared_url: str | None) -> None:
        self._requests, self._shared_url = requests, shared_url
        self._multipart = Multipart(requests)
        self._close = weakref.finalize(self, self._multipart.close)
        self._expected = self._parts = 0
        self._buffer: _Buffer | None = None
        self._sending: deque[Future[str]] = deque()
        self._etags: list[str] = []
        self._remakes: dict[int, Callable[[], str]] = {}
        """For each part that a worker made, by its number."""

    def reserve(self, size: int) -> None:
        self._expected = size

    def write_some(self, data: memoryview) -> int:
        if self._buffer and not self._buffer.room:
            self._send()
        if not self._buffer:
            size = part_bytes(self._parts + 1, self._expected)
            in_memory = _MEMORY_BYTES // size
            self._wait_until_fewer(in_memory if in_memory > 1 else AT_ONCE)
            self._buffer = _Buffer(size, spooled=in_memory <= 1)
        return self._buffer.append(data)

    @property
    def least_span(self) -> int | None:
        if self._shared_url is None:
            return None
        return max(LEAST_BYTES, self._expected // _PLANNED_PARTS)

    def span_at(self, offset: int, size: int) -> Range:
        assert self._shared_url and offset == self._offset, "spans must follow one another"
        lead = bytes(self._buffer.contents) if self._buffer else b""
        self._buffer, self._offset = None, offset + size
        upload, number = self._multipart.id, self._next_number()
        part = Part(self._requests, upload, number, lead)
        part.shared = SharedName(self._shared_url, "", upload, number, lead)
        return Range(part, offset, size)

    def accept(self, receipt: str, remake: Callable[[], str]) -> None:
        self._etags.append(receipt)
        self._remakes[len(self._etags)] = remake

    def commit(self) -> None:
        if not self._parts:
            data = memoryview(bytes(self._buffer.contents) if self._buffer else b"")
            with signals.committing():
                put(self._requests, "put_object", len(data), lambda: iter([data]))
            return
        if self._buffer:
            self._send()
        self._wait_until_fewer(1)
        assert len(self._etags) == self._parts
        self._complete()

    def close(self) -> None:
        self._buffer = None
        self._close()

    def _send(self) -> None:
        assert self._buffer
        self._sending.append(self._multipart.send(self._next_number(), self._buffer.contents))
        self._buffer = None

    def _next_number(self) -> int:
        if self._parts == MOST_PARTS:
            raise CounterchainError(
                f"{self._requests.label} would have more parts than S3 allows", "split the input"
            )
        self._parts += 1
        return self._parts

    def _wait_until_fewer(self, parts: int) -> None:
        while len(self._sending) >= parts:
            self._etags.append(self._sending.popleft().result())

    def _complete(self) -> None:
        for left in reversed(range(_REPAIRS)):
            self._repair()
            try:
                with signals.committing():
                    self._multipart.complete(self._etags)
                return
            except S3Error as error:
                if error.code != "InvalidPart" or not (left and self._remakes):
                    raise

    def _repair(self) -> None:
        """Upload from here any part that a second worker has replaced with another."""
        stored = self._multipart.stored() if self._remakes else set()
        for number, remake in self._remakes.items():
            if (number, self._etags[number - 1].strip('"')) not in stored:
                self._etags[number - 1] = remake()


def _spool_failed(error: OSError) -> CounterchainError:
    return CounterchainError(
        f"so large an object's parts wait in temporary files, and cannot: {error.strerror}",
        "set TMPDIR to a folder with room",
    )


class _Buffer:
    """A part that is being written."""

    def __init__(self, size: int, spooled: bool) -> None:
        self.room, self._filled = size, 0
        self._store = Spool(_spool_failed) if spooled else _native.scratch(size)

    @property
    def contents(self) -> Data:
        if isinstance(self._store, Spool):
            return Range(self._store, 0, self._filled)
        return self._store[: self._filled]

    def append(self, data: memoryview) -> int:
        data = data[: self.room]
        if isinstance(self._store, Spool):
            self._store.append(data)
        else:
            self._store[self._filled : self._filled + len(data)] = data
        self._filled += len(data)
        self.room -= len(data)
        return len(data)

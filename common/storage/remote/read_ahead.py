"""An input for which every read is a request. A job that goes through it makes few, and early."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from ... import _native
from ...errors import no_thread
from ...ranges import Data, Range, Store, gather
from ..inputs import RangeInput

_LEAST_BYTES, _MOST_BYTES = 4096, 4 << 20
_AT_ONCE = 4


class RemoteInput(RangeInput):
    remote = True

    def __init__(self, store: Store, size: int, label: str) -> None:
        super().__init__(Range(store, 0, size))
        self._store, self.label, self.shared = store, label, bool(store.shared)
        self._ahead: _ReadAhead | None = None

    def read_ahead(self) -> None:
        if not self.shared:
            self._ahead = _ReadAhead(self.whole()[self._offset :])

    def read(self, size: int) -> Data:
        part = super().read(size)
        return self._ahead.read(len(part)) if self._ahead else part

    def check_unchanged(self) -> None:
        self._store.check_unchanged()

    def close(self) -> None:
        if self._ahead:
            self._ahead.close()


class _ReadAhead:
    """It fetches as far ahead as it has been read, up to a limit. So a header costs little."""

    def __init__(self, data: Data) -> None:
        self._data = data
        self._read = self._requested = 0
        self._block = memoryview(b"")
        self._blocks: deque[Future[memoryview]] = deque()
        self._pool = ThreadPoolExecutor(_AT_ONCE)

    def read(self, size: int) -> memoryview:
        self._read += size
        buffer = rest = _native.scratch(size)
        while rest:
            if not self._block:
                self._request()
                self._block = self._blocks.popleft().result()
            count = min(len(rest), len(self._block))
            rest[:count] = self._block[:count]
            rest, self._block = rest[count:], self._block[count:]
        return buffer

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _request(self) -> None:
        wanted = min(2 * self._read, len(self._data))
        size = min(max(self._read, _LEAST_BYTES), _MOST_BYTES)
        while self._requested < wanted and len(self._blocks) < _AT_ONCE:
            block = self._data[self._requested : self._requested + size]
            try:
                self._blocks.append(self._pool.submit(gather, [block]))
            except RuntimeError:
                raise no_thread("reading a URL", "download it first") from None
            self._requested += len(block)

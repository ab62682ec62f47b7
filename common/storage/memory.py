"""Storage in this process's memory, and storage that keeps nothing."""

import io

from ..errors import CounterchainError
from .base import Storage
from .inputs import Input, RangeInput
from .outputs import Output

_WIPE_BYTES = 1 << 20


class Memory(Storage, Output):
    """The caller's buffer, or else one that becomes the result without a copy."""

    label = "the buffer"
    in_memory = True
    _size = 0
    _view: memoryview | None = None
    _own: io.BytesIO
    _committed = False

    def __init__(self, buffer: memoryview | None = None) -> None:
        self._buffer = buffer

    def open_input(self) -> Input:
        return RangeInput(self._buffer or memoryview(b""))

    def open_output(self) -> Output:
        return self

    def reserve(self, size: int) -> None:
        self._size = size
        if self._view is None or len(self._view) == size:
            return
        if self._buffer is not None:
            self.allocate(size)
            return
        more = bytes(size - len(self._view))
        self._view.release()
        self._own = io.BytesIO(self._own.getvalue())  # A copy only if a task still has a view.
        self._own.seek(0, io.SEEK_END)
        self._own.write(more)
        self._view = self._own.getbuffer()

    def at(self, offset: int, size: int) -> memoryview:
        return (self._view or self.allocate(self._size))[offset : offset + size]

    def write(self, offset: int, data: bytes | memoryview) -> None:
        self.at(offset, len(data))[:] = data

    def commit(self) -> None:
        self._committed = True

    def close(self) -> None:
        if self._view and self._buffer is not None and not self._committed:
            for at in range(0, len(self._view), _WIPE_BYTES):
                with self._view[at : at + _WIPE_BYTES] as part:
                    part[:] = bytes(len(part))

    def allocate(self, size: int) -> memoryview:
        """All of the output, which has `size` bytes."""
        if self._buffer is None:
            self._own = io.BytesIO(bytes(size))
            self._view = self._own.getbuffer()
        elif len(self._buffer) < size:
            raise CounterchainError(
                f"`out` has {len(self._buffer):,} bytes, and the result needs {size:,}",
                "pass a larger buffer",
            )
        else:
            self._view = self._buffer[:size]
        return self._view

    def contents(self) -> bytes | memoryview:
        """What was written: bytes, or the filled part of the caller's buffer. Ask once."""
        view = self.allocate(self._size) if self._view is None else self._view
        if self._buffer is not None:
            return view
        view.release()
        return self._own.getvalue()


class Nowhere(Storage, Output):
    """Empty, whatever is written to it."""

    def open_input(self) -> Input:
        return RangeInput(memoryview(b""))

    def open_output(self) -> Output:
        return self

    def write(self, offset: int, data: bytes | memoryview) -> None:
        pass

"""An encrypted file, open for writing. Only a clean close commits it."""

import io
import os
import threading
import warnings
from typing import IO, TYPE_CHECKING, Any, Self, cast

from ...common import _native
from ...common.arguments import readable
from ...common.errors import CounterchainError
from ...common.formats.codec import seal_here
from ...common.formats.frames import Frame
from ...common.formats.header import SEGMENT_BYTES
from ...common.formats.header_versions import create_header
from ...common.formats.keyring import Keyring
from ...common.modes.base import MAX_PROCESSES
from ...common.platform import signals
from ...common.storage.base import Storage
from ...common.storage.outputs import Output
from ..runtime.refusals import open_output

if TYPE_CHECKING:
    from typing_extensions import Buffer


class Writer(io.BufferedIOBase):
    mode = "wb"
    _output: Output | None = None
    """None once it is committed or withdrawn."""
    _in_block = False

    def __init__(self, storage: Storage, keyring: Keyring) -> None:
        self._header, self._keys = create_header(keyring, MAX_PROCESSES, SEGMENT_BYTES)
        self._buffer, self._buffered = _native.scratch(self._header.segment_bytes), 0
        self._segments, self._failed = 0, False
        self._label, self._lock, self._owner = storage.label, threading.RLock(), os.getpid()
        self._output = open_output(storage, ciphertext=True)

    def __enter__(self) -> Self:
        super().__enter__()
        self._in_block = True
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._in_block = False
        if error is None:
            self.close()
        else:
            self.withdraw()

    def __del__(self) -> None:
        if self._output and os.getpid() == self._owner:
            self.withdraw()
            message = f"{self._label} was never closed, so it was not written"
            warnings.warn(message, RuntimeWarning, stacklevel=1)

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._segments * len(self._buffer) + self._buffered

    def write(self, data: "Buffer", /) -> int:
        if isinstance(cast(object, data), str):
            raise TypeError("this file takes bytes; for text, open it with 'wt'")
        rest = whole = readable(memoryview(data))
        with self._lock:
            if self.closed:
                raise ValueError("write to closed file")
            self._check_usable()
            self._failed = True  # Unless all of it is taken.
            while rest:
                part = rest[: len(self._buffer) - self._buffered]
                rest = rest[len(part) :]
                if len(part) == len(self._buffer):
                    self._seal(part)
                else:
                    self._keep(part)
            self._failed = False
        return len(whole)

    def close(self) -> None:
        """In a `with` block, only its end commits: a library may close this as an error passes."""
        with self._lock:
            super().close()
            if self._in_block or not (output := self._output):
                return
            with signals.watched():
                try:
                    self._check_usable()
                    self._seal(self._buffer[: self._buffered])
                    output.commit()
                finally:
                    self.withdraw()

    def withdraw(self) -> None:
        """Close it, and drop whatever has not been committed."""
        with self._lock:
            output, self._output = self._output, None
            super().close()
            if output and os.getpid() == self._owner:
                output.close()

    def _check_usable(self) -> None:
        if self._failed:
            raise CounterchainError(
                f"an earlier write to {self._label} failed, so none of it is kept", "write it anew"
            )
        if os.getpid() != self._owner:
            raise CounterchainError(
                f"{self._label} was opened before the process forked", "open it where it is written"
            )

    def _keep(self, part: memoryview) -> None:
        self._buffer[self._buffered : self._buffered + len(part)] = part
        self._buffered += len(part)
        if self._buffered == len(self._buffer):
            self._seal(self._buffer)

    def _seal(self, plaintext: memoryview) -> None:
        assert self._output
        header, frame = self._header, Frame(self._segments, len(plaintext))
        if not frame.number:
            self._output.write(0, bytes(header))
        self._output.write(frame.offset(header), seal_here(header, self._keys, frame, plaintext))
        self._segments, self._buffered = self._segments + 1, 0


class TextWriter(io.TextIOWrapper):
    """A plain `TextIOWrapper` would close its buffer, and so commit, even after an error."""

    def __init__(self, writer: Writer, *text: Any) -> None:
        super().__init__(cast(IO[bytes], writer), *text)
        self._writer = writer

    def __enter__(self) -> Self:
        self._writer.__enter__()
        return self

    def __exit__(self, error: Any, *_: object) -> None:
        try:
            if error is None:
                self.close()
        except BaseException as failure:
            error = failure
            raise
        finally:
            self._writer.__exit__(error, None, None)

    def __del__(self) -> None:
        """Its buffer is dropped with it, unclosed."""

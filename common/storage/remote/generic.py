"""A file on any file system of fsspec's, through the calls that they all have."""

import os
import posixpath
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any, TypeVar

import fsspec

from ...errors import CounterchainError
from ...platform import signals
from ...platform.hidden_file import STAGING_PREFIX, hidden_name
from ...ranges import Store
from ..base import Storage
from ..changes import changed
from ..inputs import Input, StreamInput
from ..outputs import Output, StreamOutput
from .read_ahead import RemoteInput
from .retries import BUSY, FIRST_CONTACT, PAUSES, retrying
from .urls import redacted

T = TypeVar("T")

_VERSION_FIELDS = "size", "etag", "generation", "mtime", "last-modified", "last_modified", "created"
"""What file systems call the facts that change with a file's contents."""
_LASTING = FileNotFoundError, PermissionError, IsADirectoryError, ValueError, NotImplementedError
_HINT = "check the URL, and this host's credentials for it"


class FsspecFile(Storage):
    def __init__(self, url: str) -> None:
        self._url, self.label = url, redacted(url)

    def open_input(self) -> Input:
        file = _File(self._url, "read")
        info = file.info()
        if info.get("type") == "directory":
            raise CounterchainError(f"{self.label} is a folder", "name a file in it")
        file.version = _version(info)
        if info.get("size") and file.serves_ranges():
            return RemoteInput(file, info["size"], self.label)
        return _Stream(file)

    def open_output(self) -> Output:
        if self._url.rpartition("::")[2].startswith(("file://", "local://")):
            raise CounterchainError(f"{self.label} leads to a local file", "name that by its path")
        file = _File(self._url, "write")
        if self._url.endswith("/") or (not file.is_http and file.once(file.fs.isdir, file.path)):
            raise CounterchainError(f"{self.label} is a folder", "name a file in it")
        return _Output(file)

    def old_contents(self, size: int) -> bytes:
        file = _File(self._url, "write")
        with suppress(Exception):  # Writing will meet any error that matters.
            return b"" if file.is_http else bytes(file.fs.cat_file(file.path, start=0, end=size))
        return b""

    def holds_same_data(self, other: Storage) -> bool:
        if not isinstance(other, FsspecFile):
            return False
        ours, theirs = _File(self._url, "write"), _File(other._url, "read")
        return (ours.fs, ours.path) == (theirs.fs, theirs.path)


class _File(Store):
    version: object = None

    def __init__(self, url: str, verb: str) -> None:
        self.label, self._verb = redacted(url), verb
        scheme = url.partition("://")[0].partition("::")[0]
        self.is_http = scheme in ("http", "https")
        if scheme not in fsspec.available_protocols() and scheme not in fsspec.registry:
            raise CounterchainError(
                f"cannot {verb} {self.label}: fsspec knows no scheme {scheme}",
                "check its spelling; a local path can begin with ./",
            )
        self.fs, self.path = self.once(fsspec.url_to_fs, url)

    def once(self, call: Callable[..., T], *arguments: object, **options: object) -> T:
        try:
            return call(*arguments, **options)
        except Exception as error:
            raise self._worded(error) from None

    def info(self) -> dict[str, Any]:
        self.fs.invalidate_cache()
        return dict(self._retried(partial(self.fs.info, self.path)))

    def serves_ranges(self) -> bool:
        """A web server may answer a request for a range with the whole file."""

        def probe() -> bool:
            with suppress(ValueError), self.fs.open(self.path, "rb", cache_type="none") as file:
                file.seek(1)
                return bool(file.read(1))
            return False

        return not self.is_http or self._retried(probe)

    def read_into(self, offset: int, buffer: memoryview) -> None:
        if buffer:
            span = {"start": offset, "end": offset + len(buffer)}
            data = self._retried(partial(self.fs.cat_file, self.path, **span))
            if len(data) != len(buffer):
                raise changed(self.label)
            buffer[:] = data

    def check_unchanged(self) -> None:
        if _version(self.info()) != self.version:
            raise changed(self.label)

    def _retried(self, request: Callable[[], T]) -> T:
        return self.once(lambda: retrying(request, self._retries_for))

    def _retries_for(self, error: Exception) -> int:
        cause = _cause(error)
        if status := getattr(cause, "status", None):
            return len(PAUSES) if status in BUSY else 0
        if isinstance(cause, _LASTING):
            return 0
        return FIRST_CONTACT if self.version is None else len(PAUSES)

    def _worded(self, error: Exception) -> CounterchainError:
        """A library's own text may quote the URL, credentials and all."""
        action, cause = f"{self._verb} {self.label}", _cause(error)
        if isinstance(error, ImportError):
            return CounterchainError(f"cannot {action}: a package is missing", str(error))
        if isinstance(cause, OSError) and (cause.errno or 0) > 0:
            reason = os.strerror(cause.errno or 0)
        elif isinstance(cause, FileNotFoundError):
            reason = "there is no such file"
        elif isinstance(cause, NotImplementedError):
            reason = "its file system cannot do that"
        elif status := getattr(cause, "status", None):
            reason = f"the server answered with status {status}"
        else:
            reason = f"it failed with {type(cause).__name__}"
        return CounterchainError(f"cannot {action}: {reason}", _HINT)


def _cause(error: Exception) -> BaseException:
    """Over HTTP, fsspec reports any failure to look at a file as its absence."""
    return (isinstance(error, FileNotFoundError) and error.__cause__) or error


def _version(info: dict[str, Any]) -> object:
    return {name: value for name, value in info.items() if name.lower() in _VERSION_FIELDS}


class _Stream(StreamInput):
    def __init__(self, file: _File) -> None:
        self._file, self.label = file, file.label
        self._stream = file.once(file.fs.open, file.path, "rb", block_size=0)

    def read_some(self, buffer: memoryview) -> int:
        data = self._file.once(self._stream.read, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._stream.close()


class _Output(StreamOutput):
    """It is written under a hidden name, and renamed when it is whole."""

    def __init__(self, file: _File) -> None:
        hidden = hidden_name(STAGING_PREFIX)
        self._file, self._hidden = file, posixpath.join(posixpath.dirname(file.path), hidden)
        self._stream = file.once(file.fs.open, self._hidden, "wb")
        self._withdraw = weakref.finalize(
            self, _remove, file.fs, self._hidden, self._stream, os.getpid()
        )

    def write_some(self, data: memoryview) -> int:
        self._file.once(self._stream.write, bytes(data))
        return len(data)

    def commit(self) -> None:
        file = self._file
        file.once(self._stream.close)
        with signals.committing():
            file.once(file.fs.mv, self._hidden, file.path)
            self._withdraw.detach()

    def close(self) -> None:
        self._withdraw()


def _remove(fs: Any, path: str, stream: IO[bytes], owner: int) -> None:
    if os.getpid() != owner:  # This is a fork, and the file is its parent's.
        return
    with suppress(Exception):
        stream.close()
    with suppress(Exception):
        fs.rm_file(path)

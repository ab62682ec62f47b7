"""Storage that the system names: a path or a descriptor, which may turn out to be a pipe."""

import errno
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from ..arguments import Path
from ..errors import CounterchainError, trying_to
from ..platform import filesystem, locks
from ..platform.syncing import release
from ..ranges import SharedName
from .base import Storage
from .changes import ChangeWatch
from .draft_output import DraftOutput
from .in_place import MountedFile, in_place
from .inputs import Input
from .open_files import FileInput, OpenFile, identity_of
from .outputs import Output
from .pipes import PipeInput, PipeOutput
from .staging import Staging

Commit = Callable[[Staging, int], None]
"""What makes a whole output of some size visible: `Staging.commit`, or more."""

_STANDARD_STREAMS = {0: "standard input", 1: "standard output"}


class File(Storage):
    """A plain file as output appears, or is replaced, only when it is whole."""

    _shared_path = ""

    def __init__(self, location: Path | int, *, sync: bool = True, force: bool = False) -> None:
        """A descriptor stays open."""
        self.location = location if isinstance(location, int) else os.fspath(location)
        self.sync, self.force = sync, force
        self._commit: Commit = Staging.commit
        if isinstance(self.location, int):
            self.label = _STANDARD_STREAMS.get(self.location, f"file descriptor {location}")
        else:
            self.label = self.location

    @property
    def is_stream(self) -> bool:
        """Whether it must be written where it is, rather than replaced."""
        return self._is_open_already or self._kind() not in (0, stat.S_IFREG)

    @property
    def is_mounted(self) -> bool:
        """Whether it is a file that is mounted over its name, as by `docker run -v`."""
        return not self.is_stream and filesystem.is_mount_point(self.label)

    def shared_as(self, shared_path: str) -> Self:
        """The same file, which workers find under `shared_path`."""
        return self._copy(shared_path, self._commit)

    def committed_by(self, commit: Commit) -> Self:
        return self._copy(self._shared_path, commit)

    def old_contents(self, size: int) -> bytes:
        kind = self._kind()
        if kind == stat.S_IFBLK or (kind == stat.S_IFREG and not self._is_open_already):
            path = self.location if isinstance(self.location, str) else f"/dev/fd/{self.location}"
            with (
                trying_to(f"write {self.label}"),
                suppress(PermissionError),
                open(path, "rb", opener=filesystem.open_path) as old,
            ):
                return old.read(size)
        return b""

    def stat(self) -> os.stat_result | None:
        with suppress(OSError):
            return os.stat(self.location)
        return None

    def open_input(self) -> Input:
        location, label = self.location, self.label
        with trying_to(f"read {label}"):
            is_path = isinstance(location, str)
            with open(location, "rb", 0, closefd=is_path, opener=filesystem.open_path) as file:
                fd = os.dup(file.fileno())
            try:
                identity, watch, start, end = identity_of(fd), ChangeWatch(fd), 0, 0
                if self._shared_path or filesystem.has_true_size(os.fstat(fd)):
                    start, end = os.lseek(fd, 0, os.SEEK_CUR), os.lseek(fd, 0, os.SEEK_END)
            except OSError:
                release(fd)
                raise
        if not self._shared_path and end <= start:
            return PipeInput(fd, label)
        if self.is_device or (isinstance(location, str) and filesystem.is_mount_point(location)):
            locks.mark_as_being_read(fd)
        store = OpenFile(fd, label, watch)
        if self._shared_path:
            store.shared = SharedName(self._shared_path, identity)
        return _Input(store, start, end)

    def open_output(self) -> Output:
        label = self.label
        with trying_to(f"write {label}"):
            if self.is_stream:
                fd = self._open_stream()
                return in_place(PipeOutput(fd, label), fd, label, self.sync)
            if self.is_mounted:
                return self._open_mounted()
            if self._kind() and not self.force and not os.access(label, os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
            staging = Staging(label, named=bool(self._shared_path), sync=self.sync)
        output = _Output(staging, label, self._commit)
        if self._shared_path:
            folder = os.path.dirname(self._shared_path)
            output.shared = SharedName(os.path.join(folder, os.path.basename(staging.file.path)))
        return output

    @property
    def _is_open_already(self) -> bool:
        path = self.location
        if isinstance(path, int) or path in ("/dev/stdout", "/dev/stderr"):
            return True
        return path.startswith(("/dev/fd/", "/proc/self/fd/"))

    def _copy(self, shared_path: str, commit: Commit) -> Self:
        file = type(self)(self.location, sync=self.sync, force=self.force)
        file._shared_path, file._commit = shared_path, commit
        return file

    def _kind(self) -> int:
        """Of an output: such as `S_IFREG`, or 0 if there is none yet."""
        with trying_to(f"write {self.label}"), suppress(FileNotFoundError):
            return stat.S_IFMT(os.stat(self.location).st_mode)
        return 0

    def _open_stream(self) -> int:
        if isinstance(self.location, int):
            return os.dup(self.location)
        kind = self._kind()
        if kind == stat.S_IFREG:  # /dev/stdout may be a file that the shell opened with >>.
            return filesystem.open_path(self.location, os.O_WRONLY | os.O_APPEND)
        if kind != stat.S_IFBLK or self.force or self._is_open_already:
            return filesystem.open_path(self.location, os.O_WRONLY)
        try:
            return filesystem.open_path(self.location, os.O_WRONLY | os.O_EXCL)
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            raise CounterchainError(
                f"the device {self.label} is mounted, or otherwise in use",
                "check its name, and unmount it; --force writes to it all the same",
            ) from None

    def _open_mounted(self) -> Output:
        if os.path.getsize(self.label) and not self.force:
            raise CounterchainError(
                f"{self.label} is a mount point, so it cannot be replaced in one step",
                "mount its folder instead; --force overwrites it, even if the job then fails",
            )
        fd = filesystem.open_path(self.label, os.O_WRONLY)
        return MountedFile(PipeOutput(fd, self.label), fd, self.label, self.sync)


class _Input(FileInput):
    def close(self) -> None:
        release(self._file.fd)


class _Output(DraftOutput):
    def __init__(self, staging: Staging, label: str, commit: Commit) -> None:
        super().__init__(staging, label)
        self._staging, self._commit = staging, commit

    def commit(self) -> None:
        with trying_to(f"write {self._file.label}"):
            self._commit(self._staging, self._end)

    def close(self) -> None:
        self._staging.close()

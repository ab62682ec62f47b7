"""An output that is written privately, and replaces what has its name only when it is whole."""

import errno
import os
from contextlib import closing, suppress

from ..errors import CounterchainError
from ..platform import filesystem, permissions, signals
from ..platform.hidden_file import HiddenFile
from ..platform.syncing import WRITE_BACK_BYTES, WriteBack, release, sync_file, sync_folder


class Draft:
    """The hidden file of an output that is being written."""

    def __init__(self, folder: str | int, *, named: bool = False, sync: bool = True) -> None:
        """It is `named` for workers to find."""
        self._place, self.sync = folder, sync
        self._create(named)

    @property
    def fd(self) -> int:
        return self.file.fd

    def close(self) -> None:
        """Remove it, unless it has been given its name."""
        self.file.close()

    def move_to_new_inode(self) -> None:
        """Move the contents, so that whoever holds the old file open writes to nothing.

        The old file is cut short as the new one fills, so the two take little more space than one.
        """
        self.write_back.finish()  # Pages that failed to be written may read back as anything.
        with closing(self.file) as old, open(old.open_to_read(), "rb", 0) as reading:
            self._create(named=True)
            for offset in reversed(range(0, os.fstat(old.fd).st_size, WRITE_BACK_BYTES)):
                self._copy_from(reading.fileno(), offset)
                os.ftruncate(old.fd, offset)

    def _create(self, named: bool) -> None:
        self.file = HiddenFile(self._place, named=named)
        self.write_back = WriteBack(self.fd, self.sync)

    def _copy_from(self, fd: int, offset: int) -> None:
        """One part of another file, to the same place in this one."""
        end = offset + WRITE_BACK_BYTES
        while data := filesystem.read_at(fd, end - offset, offset):
            offset += filesystem.write_at(self.fd, data, offset)
        self.write_back.wrote(WRITE_BACK_BYTES)


class Staging(Draft):
    def __init__(self, path: str, *, named: bool = False, sync: bool = True) -> None:
        if not os.path.basename(path):
            raise OSError(errno.EISDIR, "that is not a file's name")
        filesystem.check_name(os.path.basename(path))
        self._label, self._path = path, os.path.realpath(path)
        self._folder = os.path.dirname(self._path)
        self.replaced = self._stat()
        self.in_place = False
        """Whether it has its name."""
        self._old: int | None = None
        super().__init__(self._folder, named=named, sync=sync)
        # File systems that have no nameless files, such as SMB, may not replace an open one.
        self._may_hold_old = named or not self.file.path

    def close(self) -> None:
        super().close()
        if self._old is not None:
            release(self._old)

    def commit(self, size: int) -> None:
        self.finish(size)
        with signals.committing():
            self.take_name()

    def finish(self, size: int, as_old_as: os.stat_result | None = None) -> None:
        """Do all that comes before `take_name`."""
        os.ftruncate(self.fd, size)
        if as_old_as:
            permissions.set_times(self.fd, as_old_as)
        self.replaced = self._stat()
        if self.replaced:
            permissions.take_over(self.fd, self._path, self.replaced)
        else:
            permissions.set_as_new(self.fd, self._folder)
        self.write_back.finish()

    def take_name(self, *companions: int) -> None:
        """Become visible, or else leave what was there. The `companions` are new in its folder."""
        if self.sync and self.replaced and self._may_hold_old:
            with suppress(OSError):
                self._old = filesystem.open_file(self._path)
        self.file.replace(self._path)
        self.in_place = True
        try:
            if self.sync:
                # A sync of the folder need not save a file's count of links, nor be allowed.
                for fd in *companions, self.fd:
                    sync_file(fd)
                sync_folder(self._folder)
        except OSError as error:
            with suppress(OSError):
                self._give_name_back()
            if self.in_place:
                raise CounterchainError(
                    f"{self._label} has the whole new result, but cannot be synced: "
                    f"{error.strerror}",
                    "a power cut could lose it: keep the input, and check the device",
                ) from error
            raise

    def _give_name_back(self) -> None:
        """A second link to the old file would be quicker, but a crash would leave that behind."""
        if not self.replaced:
            filesystem.remove(self._path)
            self.in_place = False
        elif self._old is not None:
            with closing(Staging(self._path)) as copy:
                for offset in range(0, self.replaced.st_size, WRITE_BACK_BYTES):
                    copy._copy_from(self._old, offset)
                copy.finish(self.replaced.st_size)
                with suppress(OSError):
                    permissions.set_times(copy.fd, self.replaced)
                copy.file.replace(self._path)
                self.in_place = False
                sync_file(copy.fd)
        sync_folder(self._folder)

    def _stat(self) -> os.stat_result | None:
        with suppress(FileNotFoundError):
            return os.stat(self._path)
        return None

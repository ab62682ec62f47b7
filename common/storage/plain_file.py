"""A plain file that is open already, and stays open from one step of a job to the next."""

import os
import stat

from ..errors import CounterchainError
from ..platform import filesystem
from ..platform.syncing import release
from ..ranges import SharedName
from .base import Storage
from .changes import ChangeWatch, changed
from .inputs import Input
from .open_files import FileInput, OpenFile, identity_of
from .outputs import Output


class PlainFile(Storage):
    """It can only be read."""

    def __init__(self, fd: int, label: str) -> None:
        """It takes the descriptor over."""
        self.fd, self.label = fd, label
        try:
            self._file = OpenFile(fd, label, ChangeWatch(fd))
            self.info = os.fstat(fd)
            if not stat.S_ISREG(self.info.st_mode):
                raise changed(label)
            if not self.info.st_size and filesystem.read_at(fd, 1, 0):
                raise CounterchainError(
                    f"{label} is longer than its size says", "name it alone, or work on a copy"
                )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        fd, self.fd = self.fd, -1
        release(fd)

    def share_as(self, path: str) -> None:
        """Let workers read it themselves, unless it has other names, for which they refuse it."""
        if self.info.st_nlink == 1:
            self._file.shared = SharedName(path, identity_of(self.fd))

    def stat(self) -> os.stat_result:
        return self.info

    def open_input(self) -> Input:
        return FileInput(self._file, 0, self.info.st_size)

    def open_output(self) -> Output:
        raise NotImplementedError

    def check_unchanged(self) -> None:
        self._file.check_unchanged()

"""The one folder in which a worker may read and write for a coordinator."""

import os
import stat
from contextlib import ExitStack

from .errors import CounterchainError, trying_to
from .payloads import STAGING_PREFIX, OpenFile

_HINT = "its --share must be the same storage as the coordinator's --shared, under the same user"


class Share(ExitStack):
    """Opens files for one task, and closes them on leaving its block."""

    def __init__(self, root: str | None) -> None:
        super().__init__()
        self._root = root

    def source(self, name: str, stamp: str) -> OpenFile:
        file = OpenFile(self._open(name, os.O_RDONLY), name, stamp)
        try:
            file.check_unchanged()
        except CounterchainError:
            raise CounterchainError(f"sees a different file under the name {name}", _HINT) from None
        return file

    def target(self, name: str) -> OpenFile:
        """Only an unfinished output: never created here, and never a link to another file."""
        if os.path.basename(name).startswith(STAGING_PREFIX):
            fd = self._open(name, os.O_WRONLY)
            if os.fstat(fd).st_nlink == 1:
                return OpenFile(fd, "the output")
        raise CounterchainError(f"will not write to {name}, which is not an unfinished output")

    def _open(self, name: str, flags: int) -> int:
        """Walk down from the root one name at a time, following no link."""
        if self._root is None:
            raise CounterchainError("has no shared folder", "start it with --share DIR")
        *folders, leaf = parts = name.split("/")
        if "\0" in name or {"", ".", ".."} & set(parts):
            raise CounterchainError(f"will not open {name}, which leads out of its shared folder")
        try:
            fd = self._keep(os.open(self._root, os.O_DIRECTORY))
            for folder in folders:
                fd = self._keep(os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=fd))
            fd = self._keep(os.open(leaf, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=fd))
        except OSError as error:
            raise CounterchainError(
                f"cannot open {name} in its shared folder: {error.strerror}", _HINT
            ) from None
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            raise CounterchainError(f"will not open {name}, which is not a plain file")
        return fd

    def _keep(self, fd: int) -> int:
        self.callback(_close, fd)
        return fd


def _close(fd: int) -> None:
    with trying_to("write the output"):  # NFS reports a failed write only now.
        os.close(fd)

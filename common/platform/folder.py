"""A folder that is held open, so that no link and no renaming can lead a job out of it."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, Self

from ..errors import CounterchainError
from . import filesystem, locks
from .hidden_file import TREE_PREFIX, hidden_name
from .syncing import if_supported, release

_LONGEST_PATH = 4096
_LEFTOVER = re.compile(re.escape(TREE_PREFIX) + "[0-9a-f]{24}")


class _Place(NamedTuple):
    path: str
    is_cut: bool
    info: os.stat_result
    parent: "_Place | None"


class Folder:
    """It takes one descriptor however deep it lies, and closes that when nothing refers to it."""

    def __init__(self, fd: int, place: _Place) -> None:
        self.fd, self._place = fd, place
        self.path, self.is_cut = place.path, place.is_cut
        """The middle of a very long path is left out."""
        self._prefix = os.path.join(place.path, "")
        self.info = place.info
        """As it was when the job came down into it."""

    def __del__(self) -> None:
        release(self.fd)

    @classmethod
    def at(cls, path: str) -> Self:
        """The top of a tree, which alone may be named through a link."""
        fd = filesystem.open_folder(path)
        return cls(fd, _Place(path, False, os.fstat(fd), None))

    @property
    def is_top(self) -> bool:
        return self._place.parent is None

    def path_of(self, name: str) -> str:
        return self._prefix + name

    def child(self, name: str) -> "Folder":
        path = self.path_of(name)
        if is_cut := self.is_cut or len(path) > _LONGEST_PATH:
            path = f"{path[:100].partition('/.../')[0]}/.../{name}"
        fd = filesystem.open_folder(name, self.fd, follow=False)
        return Folder(fd, _Place(path, is_cut, os.fstat(fd), self._place))

    def parent(self) -> "Folder":
        assert self._place.parent
        parent = Folder(filesystem.open_folder(os.pardir, self.fd), self._place.parent)
        if not os.path.samestat(os.fstat(parent.fd), parent.info):
            raise CounterchainError(
                f"{self.path} was moved while the job was in it", "run it again once nothing moves"
            )
        return parent

    def entries(self) -> Iterator[tuple[str, int]]:
        """Each name with its kind, such as `S_IFREG`."""
        return filesystem.entries(self.fd)

    def tidy(self) -> Iterator[str]:
        """Remove the hidden files that a killed job has left, and yield all other names."""
        for name, kind in self.entries():
            if _LEFTOVER.fullmatch(name) and kind != stat.S_IFDIR:
                self._remove(name)
            else:
                yield name

    @contextmanager
    def claimed(self) -> Iterator[Self]:
        """Keep other jobs from writing this tree."""
        with locks.claiming_folder(self.fd) as is_free:
            if not is_free:
                raise CounterchainError(
                    f"another command is writing to {self.path}", "wait until it has ended"
                )
            yield self

    def info_of(self, name: str) -> os.stat_result | None:
        """Of a link itself."""
        try:
            return filesystem.info_of(name, self.fd)
        except FileNotFoundError:
            return None

    def may_write(self, name: str) -> bool:
        return filesystem.may_write(name, self.fd)

    def open_file(self, name: str) -> int:
        return filesystem.open_file(name, self.fd, follow=False)

    def make_folder(self, name: str) -> None:
        filesystem.make_folder(name, self.fd)

    def remove_folder(self, name: str) -> None:
        filesystem.remove_folder(name, self.fd)

    def read_link(self, name: str) -> str:
        return os.readlink(name, dir_fd=self.fd)

    def make_link(self, name: str, target: str, like: os.stat_result) -> None:
        os.symlink(target, name, dir_fd=self.fd)
        with if_supported(errno.EPERM):
            times = like.st_atime_ns, like.st_mtime_ns
            os.utime(name, ns=times, dir_fd=self.fd, follow_symlinks=False)

    def replace_link(self, name: str, target: str, like: os.stat_result) -> None:
        hidden = hidden_name(TREE_PREFIX)
        try:
            self.make_link(hidden, target, like)
            os.replace(hidden, name, src_dir_fd=self.fd, dst_dir_fd=self.fd)
        finally:
            self._remove(hidden)

    def _remove(self, name: str) -> None:
        with suppress(OSError):
            filesystem.remove(name, self.fd)

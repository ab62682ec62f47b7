"""The output that fills a hidden file."""

import os

from ..errors import failed_to, trying_to
from ..ranges import Range
from ..watcher import Watcher
from .open_files import OpenFile
from .outputs import Output
from .staging import Draft


class DraftOutput(Output):
    """It fills a draft, which is its owner's to name and to close."""

    def __init__(self, draft: Draft, label: str) -> None:
        self._draft = draft
        self._file = OpenFile(draft.fd, label)
        self._end = 0

    def reserve(self, size: int) -> None:
        # An NFS client pads a write past the end of a file, and would zero its neighbour's bytes.
        if self.shared:
            with trying_to(f"write {self._file.label}"):
                os.ftruncate(self._file.fd, size)

    def at(self, offset: int, size: int) -> Range:
        if size:
            self._end = max(self._end, offset + size)
        if self.shared:  # A worker will write it, perhaps through this host's cache.
            self._write_back(size)
        return Range(self, offset, size)

    def write(self, offset: int, data: bytes | memoryview) -> None:
        if data:
            self._end = max(self._end, offset + len(data))
        self._file.write(offset, data)
        self._write_back(len(data))

    def fence_writers(self, watcher: Watcher) -> None:
        label = self._file.label
        watcher.warn(
            f"a worker that never answered may still write to {label}, so it is being copied "
            "out of that worker's reach; on some storage that takes its space twice"
        )
        with trying_to(f"copy {label} out of the reach of a worker that never answered"):
            self._draft.move_to_new_inode()
        self._file = OpenFile(self._draft.fd, label)

    def commit(self) -> None:
        self.reserve(self._end)

    def _write_back(self, size: int) -> None:
        try:
            self._draft.write_back.wrote(size)
        except OSError as error:
            raise failed_to(f"write {self._file.label}", error) from error

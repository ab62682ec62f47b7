"""Goes through a tree of any depth and width, without recursion, and follows no link."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from enum import StrEnum
from itertools import islice

from ...common.errors import CounterchainError, trying_to
from ...common.platform.folder import Folder
from ..files.report import Outcome, Report
from .batches import Batches, Step
from .names import HELD, NameStack

SUFFIX = ".cc"


class _Kind(StrEnum):
    """The letter before a name that waits for its turn. A folder's entries go in this order."""

    FILE = "a"
    LINK = "b"
    SPECIAL = "c"
    FOLDER = "d"
    END = "e"


_KINDS = {stat.S_IFREG: _Kind.FILE, stat.S_IFLNK: _Kind.LINK, stat.S_IFDIR: _Kind.FOLDER}


class TreeJob(ABC):
    """Says which step each entry needs."""

    def __init__(self, report: Report) -> None:
        self.report = report

    @abstractmethod
    def file(self, folder: Folder, name: str) -> Step | None: ...

    def link(self, folder: Folder, name: str) -> Step | None:
        return None

    def special(self, folder: Folder, name: str) -> None:
        """A pipe, a socket or a device, which is never opened."""
        self.leave_out(folder.path_of(name), "a pipe, a socket or a device")

    def leave_out(self, path: str, kind: str) -> None:
        self.report.warn(f"{path} is {kind}, and is left out")
        self.report.count(Outcome.LEFT_OUT, path)

    def enter(self, folder: Folder, name: str) -> None:  # noqa: B027
        """Before a folder is listed. If this raises, it is passed over. The top has no name."""

    def leave(self, folder: Folder) -> Step | None:
        """After the last of its entries, or when the job stops."""
        return None


class Walk:
    def __init__(self, top: Folder, job: TreeJob, batches: Batches) -> None:
        self._top, self._job, self._batches = top, job, batches
        self._here: Folder | None = None
        self._waiting = NameStack()

    def run(self) -> None:
        with closing(self._waiting), closing(self), closing(self._batches):
            self._enter(self._top, "")
            while self._here:
                entry = self._waiting.pop()
                self._visit(self._here, entry[0], entry[1:])
            self._batches.finish()

    def close(self) -> None:
        """Leave the folders in which the job has stopped."""
        with suppress(CounterchainError):
            while self._here:
                if step := self._leave(self._here):
                    step.close()

    def _visit(self, here: Folder, kind: str, name: str) -> None:
        step = None
        if kind == _Kind.END:
            step = self._leave(here)
        elif kind == _Kind.FILE:
            step = self._job.file(here, name)
        elif kind == _Kind.LINK:
            step = self._job.link(here, name)
        elif kind == _Kind.SPECIAL:
            self._job.special(here, name)
        else:
            with self._going_on(here.path_of(name)):
                child = here.child(name)
                child.info_of(os.pardir)  # If it may only be listed, there is no way back.
                self._enter(child, name)
        if step:
            self._batches.add(step)

    def _enter(self, folder: Folder, name: str) -> None:
        self._job.enter(folder, name)
        self._here = folder
        self._waiting.push([_Kind.END])
        # It is listed first, since a listing can miss or repeat names while they are replaced.
        entries = (_KINDS.get(kind, _Kind.SPECIAL) + name for name, kind in folder.entries())
        with self._going_on(folder.path):
            while some := sorted(islice(entries, HELD), reverse=True):
                self._waiting.push(some)

    def _leave(self, here: Folder) -> Step | None:
        with trying_to(f"leave {here.path}"):
            self._here = None if here.is_top else here.parent()
            return self._job.leave(here)

    @contextmanager
    def _going_on(self, path: str) -> Iterator[None]:
        try:
            with trying_to(f"read {path}"):
                yield
        except CounterchainError as error:
            self._job.report.fail_or_stop(error)


def open_top(path: str) -> Folder:
    if os.path.exists(path) and not os.path.isdir(path):
        raise CounterchainError(f"{path} is not a folder", "name one, or leave out --recursive")
    with trying_to(f"read {path}"):
        return Folder.at(path)

"""Lets a job write in a folder, even a read-only one, and then gives that its mode and times."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress

from ...common.platform import permissions
from ...common.platform.folder import Folder
from ..files.report import Outcome
from .batches import Step
from .names import NameSet


def open_up(folder: Folder) -> NameSet:
    """Make it writable, if it is the user's, and tidy it. Return the names that it has."""
    if ~folder.info.st_mode & stat.S_IRWXU:
        permissions.set_mode(folder.fd, stat.S_IMODE(folder.info.st_mode) | stat.S_IRWXU)
    return NameSet(folder.tidy())


class Closing(Step):
    """It comes after all that is in the folder, and is also done if the job stops."""

    outcome: Outcome | None = Outcome.FOLDER

    def __init__(
        self,
        folder: Folder,
        mode: int,
        times: os.stat_result,
        remove_if_empty: Callable[[], None] | None = None,
    ) -> None:
        super().__init__("finish", folder.path)
        self._folder, self._remove_if_empty = folder, remove_if_empty
        self._mode, self._times, self._is_shown = mode, times, False
        self.after = (folder.fd,)

    def show(self) -> None:
        self._is_shown = True
        if self._remove_if_empty:
            with suppress(OSError):
                self._remove_if_empty()
                self.outcome, self.after = None, ()
                return
        if stat.S_IMODE(os.fstat(self._folder.fd).st_mode) != self._mode:
            permissions.set_mode(self._folder.fd, self._mode)
        permissions.set_times(self._folder.fd, self._times)

    def close(self) -> None:
        if not self._is_shown:
            with suppress(OSError):
                self.show()

"""Rekeys many files where they lie: those that are named, and all that a tree holds."""

import os
import stat
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path

from ...common.errors import CounterchainError, trying_to
from ...common.platform import permissions
from ...common.platform.folder import Folder
from ...common.storage.plain_file import PlainFile
from ...common.storage.staging import Draft
from ..files.rekey import Rekeyer, rekey_file
from ..files.report import Outcome
from .batches import Batches, Step
from .filling import Closing, open_up
from .walk import SUFFIX, TreeJob, Walk, open_top

_THREADS = 2


def rekey_all(paths: Iterable[str], recursive: bool, rekeyer: Rekeyer) -> None:
    """Files and, if `recursive`, folders. What is named twice, or within another, is done once."""
    named = {Path(os.path.realpath(path)): path for path in paths}
    trees = {real for real in named if recursive and os.path.isdir(real)}
    for real, path in named.items():
        is_walked = real in trees or (real.name.endswith(SUFFIX) and os.path.isfile(real))
        if is_walked and not trees.isdisjoint(real.parents):
            continue
        try:
            (_rekey_tree if real in trees else rekey_file)(path, rekeyer)
        except CounterchainError as error:
            rekeyer.report.fail_or_stop(error)


def _rekey_tree(path: str, rekeyer: Rekeyer) -> None:
    with open_top(path).claimed() as top:
        Walk(top, _Rekeying(rekeyer), Batches(rekeyer.report, _THREADS, rekeyer.sync)).run()


class _Rekeying(TreeJob):
    def __init__(self, rekeyer: Rekeyer) -> None:
        super().__init__(rekeyer.report)
        self._rekeyer = rekeyer

    def enter(self, folder: Folder, name: str) -> None:
        with trying_to(f"write {folder.path}"):
            open_up(folder)

    def leave(self, folder: Folder) -> Step:
        return Closing(folder, stat.S_IMODE(folder.info.st_mode), folder.info)

    def file(self, folder: Folder, name: str) -> Step | None:
        return _File(self._rekeyer, folder, name) if name.endswith(SUFFIX) else None

    def link(self, folder: Folder, name: str) -> None:
        if name.endswith(SUFFIX):
            self.leave_out(folder.path_of(name), "a link")

    def special(self, folder: Folder, name: str) -> None:
        if name.endswith(SUFFIX):
            super().special(folder, name)


class _File(Step):
    def __init__(self, rekeyer: Rekeyer, folder: Folder, name: str) -> None:
        super().__init__("rekey", folder.path_of(name))
        self._rekeyer, self._folder, self._name = rekeyer, folder, name
        self._held = ExitStack()

    def prepare(self) -> None:
        rekeyer, folder, hold = self._rekeyer, self._folder, self._held.enter_context
        self._file = file = hold(closing(PlainFile(folder.open_file(self._name), self.label)))
        if not (headers := rekeyer.headers_for(file)):
            self.outcome = Outcome.DONE_BEFORE
            return
        rekeyer.check_may_replace(file, folder.may_write(self._name))
        self._draft = draft = hold(closing(Draft(folder.fd, sync=rekeyer.sync)))
        rekeyer.write(file, headers, draft)
        permissions.set_times(draft.fd, file.info)
        permissions.take_over(draft.fd, file.fd, file.info)
        self.size = file.info.st_size
        self.will_name(draft, folder)

    def show(self) -> None:
        if self.outcome is Outcome.FILE:
            self._rekeyer.check_still_there(self._file, self._folder.info_of(self._name))
            self._draft.file.replace(self._name)

    def close(self) -> None:
        self._held.close()

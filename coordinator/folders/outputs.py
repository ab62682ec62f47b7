"""The output of a mirrored tree: its folders, its files, and what they may replace."""

import errno
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from ...common.errors import CounterchainError, failed_to
from ...common.platform.folder import Folder
from ...common.platform.syncing import release
from ...common.ranges import SharedName
from ...common.storage.base import Storage
from ...common.storage.draft_output import DraftOutput
from ...common.storage.files import File
from ...common.storage.inputs import Input
from ...common.storage.outputs import Output
from ...common.storage.staging import Draft

_KINDS = {stat.S_IFREG: "a file", stat.S_IFDIR: "a folder", stat.S_IFLNK: "a link"}


class Destination(NamedTuple):
    path: str
    sync: bool = True
    force: bool = False
    resume: bool = False
    kept: Sequence[tuple[str, os.stat_result]] = ()
    """The job's own files, which nothing may replace, each with its role, such as "key"."""


class Place(NamedTuple):
    """A name in the output."""

    folder: Folder
    name: str
    was_taken: bool
    """Whether the folder had this very spelling before the job. Only that is ever replaced."""

    @property
    def path(self) -> str:
        return self.folder.path_of(self.name)

    def old(self, kind: int) -> os.stat_result | None:
        """What has the name, which must be of the same kind as what is to take it."""
        info = self.folder.info_of(self.name) if self.was_taken else None
        if info and (found := stat.S_IFMT(info.st_mode)) != kind:
            raise CounterchainError(
                f"{self.path} is {_KINDS.get(found, 'a special file')}, "
                f"and in the way of {_KINDS[kind]}",
                "remove it, or write to another folder",
            )
        return info

    def __enter__(self) -> Self:
        """Word the errors of writing there."""
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, FileExistsError):
            raise CounterchainError(
                f"the name {self.path} is taken, by something new or spelt otherwise",
                "if that file system ignores case or accents, rename one of the two, "
                "or write to another",
            ) from None
        if isinstance(error, OSError) and error.errno == errno.ENAMETOOLONG:
            raise CounterchainError(
                f"the name {self.path} is too long for its file system", "shorten the input's name"
            ) from None
        if isinstance(error, OSError):
            raise failed_to(f"write {self.path}", error) from error


class Target(Storage):
    """A file of the output. A job fills it, and it stays hidden until `show`."""

    def __init__(self, place: Place, destination: Destination, shared_path: str) -> None:
        self._place, self._shared_path, self._kept = place, shared_path, destination.kept
        self.label, self.sync, self.force = place.path, destination.sync, destination.force
        self._old = place.old(stat.S_IFREG)
        self.draft: Draft | None = None

    def stat(self) -> os.stat_result | None:
        return self._old

    def check_may_replace(self, source: os.stat_result) -> None:
        """A read-only file may be replaced from a read-only source, whose mirror it would be."""
        if not self._old:
            return
        for role, kept in self._kept:
            if os.path.samestat(kept, self._old):
                raise CounterchainError(
                    f"the {role} and the output ({self.label}) are the same file",
                    "write to another folder, so that nothing is lost",
                )
        folder, name, _ = self._place
        if source.st_mode & stat.S_IWUSR and not (self.force or folder.may_write(name)):
            raise CounterchainError(
                f"{self.label} is there already, and you may not write it",
                "remove it, or add --force",
            )

    def old_contents(self, size: int) -> bytes:
        if self._old:
            with suppress(PermissionError), self.open_input() as old:
                return bytes(old.read(size))
        return b""

    def open_input(self) -> Input:
        fd = self._place.folder.open_file(self._place.name)
        try:
            (file := File(fd)).label = self.label
            return file.open_input()
        finally:
            release(fd)

    def open_output(self) -> Output:
        with self._place:
            self.draft = Draft(self._place.folder.fd, named=bool(self._shared_path), sync=self.sync)
        output = DraftOutput(self.draft, self.label)
        if self._shared_path:
            folder = os.path.dirname(self._shared_path)
            output.shared = SharedName(os.path.join(folder, self.draft.file.path))
        return output

    def show(self) -> None:
        assert self.draft
        with self._place:
            (self.draft.file.replace if self._old else self.draft.file.create)(self._place.name)

    def close(self) -> None:
        if self.draft:
            self.draft.close()

"""Mirrors a tree, with each of its files encrypted or decrypted."""

import os
import stat
from contextlib import ExitStack
from functools import partial

from ...common.errors import CounterchainError, trying_to
from ...common.platform import filesystem, permissions
from ...common.platform.folder import Folder
from ...common.platform.syncing import make_folders
from ...common.storage.plain_file import PlainFile
from ..files.report import Outcome
from .batches import Step
from .engine import Engine
from .filling import Closing, open_up
from .outputs import Destination, Place, Target
from .walk import TreeJob

_FILE_MODES, _FOLDER_MODES = 0o777, 0o777 | stat.S_ISVTX
"""Nothing authenticates a mode, so setuid and setgid are never copied."""


class _Level:
    """A folder of the output that the job is in."""

    has_files = False
    """Whether its source has any, at any depth."""

    def __init__(self, folder: Folder, name: str, is_new: bool) -> None:
        self.old_names, self.name, self.is_new = open_up(folder), name, is_new


class Mirror(TreeJob):
    def __init__(self, engine: Engine, source: Folder, destination: Destination) -> None:
        super().__init__(engine.report)
        self._engine, self._destination, self._source = engine, destination, source
        self._levels: list[_Level] = []
        self._claim = ExitStack()

    def close(self) -> None:
        self._claim.close()

    def enter(self, folder: Folder, name: str) -> None:
        if folder.is_top:
            with trying_to(f"write {self._destination.path}"):
                is_new = not os.path.exists(self._destination.path)
                self._top = output = self._open_top(is_new)
                level = _Level(output, name, is_new)
        else:
            with self._place(name) as place:
                self._refuse_to_meet(folder.info, self._top, folder.path)
                if old := place.old(stat.S_IFDIR):
                    self._refuse_to_meet(old, self._source, place.path)
                else:
                    place.folder.make_folder(name)
                level = _Level(output := place.folder.child(name), name, is_new=not old)
        self._output = output
        self._levels.append(level)

    def leave(self, folder: Folder) -> Step:
        """A new folder is removed again if all its files have failed, as under a wrong key."""
        output, level = self._output, self._levels.pop()
        if output.is_top:
            mode, remove = self._top_mode, partial(os.rmdir, output.path)
        else:
            self._output = output.parent()
            self._levels[-1].has_files |= level.has_files
            mode = _mode_for(output, folder)
            remove = partial(self._output.remove_folder, level.name)
        return Closing(
            output, mode, folder.info, remove if level.is_new and level.has_files else None
        )

    def file(self, folder: Folder, name: str) -> Step | None:
        self._levels[-1].has_files = True
        try:
            place = self._place(self._engine.cipher.name_for(name, folder.path_of(name)))
        except CounterchainError as error:
            self.report.failed(error)
            return None
        return _File(self._engine, self._destination, folder, name, place)

    def link(self, folder: Folder, name: str) -> Step | None:
        if filesystem.COPIES_LINKS:
            return _Link(folder, name, self._place(name))
        self.leave_out(folder.path_of(name), "a link")
        return None

    def _place(self, name: str) -> Place:
        return Place(self._output, name, name in self._levels[-1].old_names)

    def _open_top(self, is_new: bool) -> Folder:
        """One that was there before keeps its mode, unless that is an interrupted run's."""
        path = self._destination.path
        if is_new:
            make_folders(path)
        top = self._claim.enter_context(Folder.at(path).claimed())
        old, new = stat.S_IMODE(top.info.st_mode), _mode_for(top, self._source)
        if is_new:
            permissions.set_mode(top.fd, new | stat.S_IRWXU)
        is_resumed = self._destination.resume and old == new | stat.S_IRWXU
        self._top_mode = new if is_new or is_resumed else old
        return top

    def _refuse_to_meet(self, info: os.stat_result, other_top: Folder, path: str) -> None:
        """A mount can put one tree inside the other, though their paths are apart."""
        if os.path.samestat(info, other_top.info):
            raise CounterchainError(
                f"{path} is the same folder as {other_top.path}", "write to another folder"
            )


def _mode_for(output: Folder, source: Folder) -> int:
    return source.info.st_mode & _FOLDER_MODES | output.info.st_mode & stat.S_ISGID


class _File(Step):
    _target: Target | None = None

    def __init__(
        self, engine: Engine, destination: Destination, folder: Folder, name: str, place: Place
    ) -> None:
        super().__init__(engine.cipher.verb, folder.path_of(name))
        self._engine, self._destination = engine, destination
        self._folder, self._name, self._place = folder, name, place

    def prepare(self) -> None:
        engine, place = self._engine, self._place
        with place:
            self._refuse_collision()
            shared_path = engine.shared_path(place.folder, place.name)
            self._target = target = Target(place, self._destination, shared_path)
        with engine.open(self._folder, self._name) as source:
            if self._destination.resume and self._is_done(source, target):
                self.outcome = Outcome.DONE_BEFORE
                return
            target.check_may_replace(source.info)
            engine.transfer(source, target)
        draft = target.draft
        assert draft
        permissions.set_mode(draft.fd, source.info.st_mode & _FILE_MODES)
        permissions.set_times(draft.fd, source.info)
        self.size = source.info.st_size
        self.will_name(draft, place.folder)

    def show(self) -> None:
        if self._target and self._target.draft:
            self._target.show()

    def close(self) -> None:
        if self._target:
            self._target.close()

    def abandon(self) -> None:
        if self._target and self._target.draft:
            self._target.draft.file.withdraw()

    def _refuse_collision(self) -> None:
        """Folders and links keep their names, so one may have the name that this file would get."""
        rival = self._folder.info_of(self._place.name)
        if rival and stat.S_IFMT(rival.st_mode) in (stat.S_IFDIR, stat.S_IFLNK):
            raise CounterchainError(
                f"{self.label} and {self._folder.path_of(self._place.name)} would both become "
                f"{self._place.path}, so the first is left out",
                "rename one of them",
            )

    def _is_done(self, source: PlainFile, target: Target) -> bool:
        if not (old := target.stat()) or old.st_mtime_ns != source.info.st_mtime_ns:
            return False
        return self._engine.cipher.sizes_fit(source, target)


class _Link(Step):
    outcome = Outcome.LINK

    def __init__(self, folder: Folder, name: str, place: Place) -> None:
        super().__init__("copy the link", folder.path_of(name))
        self._folder, self._place = folder, place
        self.after = (place.folder.fd,)

    def show(self) -> None:
        output, name, _ = place = self._place
        info, target = self._folder.info_of(name), self._folder.read_link(name)
        with place:
            make = output.replace_link if place.old(stat.S_IFLNK) else output.make_link
            make(name, target, info or self._folder.info)

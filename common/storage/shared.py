"""A folder that coordinator and workers all have, so that the data need not pass between them.

The coordinator `locate`s a job's files in it. Workers read and write them, and nothing outside.
A prefix on S3 can stand in for the folder.
"""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ..errors import CounterchainError, trying_to
from ..platform import filesystem
from ..platform.hidden_file import STAGING_PREFIX
from ..platform.system import require_posix
from ..ranges import Range, SharedName, Store, scatter
from .base import Storage
from .changes import changed
from .files import File
from .locations import is_url
from .memory import Memory, Nowhere
from .open_files import OpenFile, identity_of

if TYPE_CHECKING:
    from .remote.shared_prefix import SharedPrefix

_HINT = "its --share must be the same storage as the coordinator's --shared, under the same user"


def on_s3(name: str) -> bool:
    return name[:5].lower() == "s3://"


def shared_place(root: str) -> "SharedFolder | SharedPrefix":
    """What `--shared` or `--share` names."""
    return _prefix(root) if on_s3(root) else SharedFolder(root)


def check_place(root: str, role: str) -> None:
    if on_s3(root):
        _prefix(root)
    elif is_url(root):
        raise CounterchainError(f"the {role} cannot be such a URL", "name a folder, or s3://BUCKET")
    else:
        require_posix("a shared folder")
        if not os.path.isdir(root):
            raise CounterchainError(f"the {role} {root} is not there", "check that it is mounted")


def _prefix(root: str | None) -> "SharedPrefix":
    from .remote.urls import needing_extra

    if root is None or not on_s3(root):
        raise CounterchainError("shares no prefix on S3", "start it with --share s3://BUCKET")
    with needing_extra("sharing S3"):
        from .remote.shared_prefix import SharedPrefix
    return SharedPrefix("s3" + root[2:])


class SharedFolder:
    def __init__(self, root: str) -> None:
        self._root = root

    def locate(self, storage: Storage) -> Storage:
        """The same file, with the name by which workers find it. Memory travels in messages."""
        if isinstance(storage, Memory | Nowhere):
            return storage
        if isinstance(storage, File) and isinstance(path := storage.location, str):
            name = os.path.relpath(os.path.realpath(path), os.path.realpath(self._root))
            if name.encode(errors="replace").decode() != name:
                raise CounterchainError(
                    f"workers cannot be told the name {name!r}, which is not UTF-8",
                    "rename it, or leave out --shared",
                )
            special = os.path.exists(path) and not os.path.isfile(path)
            if name.split(os.sep)[0] != os.pardir and not special:
                return storage.shared_as(name)
        raise CounterchainError(
            f"{storage.label} is not a file under the shared folder {self._root}",
            "name files under it for both input and output, or leave out --shared",
        )


@contextmanager
def reading(
    root: str | None, name: str, identity: str, spans: Sequence[int]
) -> Iterator[tuple[Range, ...]]:
    """Parts of an input, which must have the coordinator's `identity` before and after.

    The second look opens it anew, because only then does NFS ask the server rather than its cache.
    """
    if on_s3(name):
        yield _ranges(_prefix(root).source(name, identity), spans)
        return
    with _opened(root, name) as fd:
        if identity_of(fd) != identity:
            raise CounterchainError(f"sees a different file under the name {name}", _HINT)
        yield _ranges(OpenFile(fd, name), spans)
    with _opened(root, name) as fd:
        if identity_of(fd) != identity:
            raise changed(name)


def write(root: str | None, name: str, spans: Sequence[int], data: memoryview) -> None:
    with writing(root, SharedName(name), spans) as parts:
        if sum(map(len, parts)) != len(data):
            raise CounterchainError("was sent a target of the wrong size")
        scatter(data, parts)


@contextmanager
def writing(
    root: str | None, target: SharedName, spans: Sequence[int]
) -> Iterator[tuple[Range, ...]]:
    """Parts of an unfinished output, which the coordinator has made and given its size."""
    if on_s3(name := target.path):
        yield _ranges(_prefix(root).target(target), spans)
        return
    if not os.path.basename(name).startswith(STAGING_PREFIX):
        raise CounterchainError(f"will not write to {name}, which is not an unfinished output")
    with _opened(root, name, to_write=True) as fd:
        parts, size = _ranges(OpenFile(fd, "the output"), spans), os.fstat(fd).st_size
        if any(len(part) and part.offset + len(part) > size for part in parts):
            raise CounterchainError("will not write past the end of the output", _HINT)
        yield parts


def _ranges(file: Store, spans: Sequence[int]) -> tuple[Range, ...]:
    return tuple(Range(file, *spans[at : at + 2]) for at in range(0, len(spans), 2))


@contextmanager
def _opened(root: str | None, name: str, to_write: bool = False) -> Iterator[int]:
    """Walk down from the root one name at a time, following no link."""
    if root is None:
        raise CounterchainError("has no shared folder", "start it with --share DIR")
    *folders, leaf = parts = name.split("/")
    if "\0" in name or {"", ".", ".."} & set(parts):
        raise CounterchainError(f"will not open {name}, which leads out of its shared folder")
    with ExitStack() as stack:
        try:
            stack.callback(_close, fd := filesystem.open_folder(root))
            for folder in folders:
                stack.callback(_close, fd := filesystem.open_folder(folder, fd, follow=False))
            if to_write:
                stack.callback(_close, fd := filesystem.open_to_update(leaf, fd))
            else:
                stack.callback(_close, fd := filesystem.open_file(leaf, fd, follow=False))
        except OSError as error:
            raise CounterchainError(
                f"cannot open {name} in its shared folder: {error.strerror}", _HINT
            ) from None
        info = os.fstat(fd)
        if not stat.S_ISREG(info.st_mode):
            raise CounterchainError(f"will not open {name}, which is not a plain file")
        if info.st_nlink > 1:
            raise CounterchainError(
                f"will not open {name}, a hard link to a file that may lie outside its folder",
                "work on a copy, or leave out --shared",
            )
        yield fd


def _close(fd: int) -> None:
    with trying_to("write the output"):  # NFS reports a failed write only now.
        os.close(fd)

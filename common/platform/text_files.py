"""Small text files that hold keys and settings."""

import io
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..arguments import Path
from ..errors import CounterchainError, trying_to
from . import filesystem, signals
from .hidden_file import HiddenFile
from .syncing import WriteBack, sync_file, sync_folder

_LIMIT = 1 << 20


def read_text(path: Path, what: str) -> str:
    """A small UTF-8 file, such as a "key file"."""
    return as_text(read_bytes(path, what), f"the {what} {os.fspath(path)}")


def read_bytes(path: Path, what: str) -> bytes:
    name = f"the {what} {os.fspath(path)}"
    with trying_to(f"read {name}"), open(path, "rb", opener=filesystem.open_path) as file:
        data = file.read(_LIMIT + 1)
    if len(data) > _LIMIT:
        raise CounterchainError(f"{name} is over 1 MiB", "check that it is the right file")
    return data


def as_text(data: bytes, name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise CounterchainError(
            f"{name} is not UTF-8 text", "check that it is the right file, and save it as UTF-8"
        ) from None


def create_private(path: Path, text: str) -> None:
    """Write a new file that only its owner can read, and sync it. Nothing is ever overwritten."""
    path = os.fspath(path)
    with trying_to(f"write {path}"):
        if os.path.lexists(path):
            raise _exists(path)
        with signals.watched(), hidden_text(path, text) as file, signals.committing():
            try:
                file.create(path)
            except FileExistsError:
                raise _exists(path) from None
            try:
                sync_file(file.fd)
                sync_folder(folder_of(path))
            except OSError:
                os.unlink(path)
                raise


@contextmanager
def hidden_text(path: str, text: str, sync: bool = True) -> Iterator[HiddenFile]:
    """A whole, private file that is ready to take the name `path`."""
    with closing(HiddenFile(folder_of(path), secret=True)) as file:
        rest = text.encode()
        while rest:
            rest = rest[os.write(file.fd, rest) :]
        WriteBack(file.fd, sync).finish()
        yield file


def folder_of(path: str) -> str:
    return os.path.dirname(path) or os.curdir


def _exists(path: str) -> CounterchainError:
    return CounterchainError(
        f"{path} exists already",
        "choose another name: replacing a key would lose whatever it protects",
    )

"""Small text files that hold keys and settings."""

import os

from ..arguments import Path
from ..errors import CounterchainError, trying_to

_TEXT_LIMIT = 1 << 20


def read_text(path: Path, what: str) -> str:
    """A small UTF-8 file, such as a "key file"."""
    name = f"{what} {os.fspath(path)}"
    try:
        with trying_to(f"read the {name}"), open(path, encoding="utf-8-sig") as file:
            text = file.read(_TEXT_LIMIT + 1)
    except UnicodeDecodeError:
        raise CounterchainError(
            f"the {name} is not UTF-8 text", "check that it is the right file, and save it as UTF-8"
        ) from None
    if len(text) > _TEXT_LIMIT:
        raise CounterchainError(f"the {name} is over 1 MiB", "check that it is the right file")
    return text


def create_private(path: Path, text: str) -> None:
    """Write a new file that only its owner can read, and sync it. Nothing is ever overwritten."""
    with trying_to(f"write {os.fspath(path)}"):
        try:
            fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError:
            raise CounterchainError(
                f"{os.fspath(path)} exists already",
                "choose another name: replacing a key would lose whatever it protects",
            ) from None
        try:
            with open(fd, "w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(fd)
        except BaseException:
            os.unlink(path)
            raise

"""Checks on what a program passes to the API. No error shows the value: it may be a secret."""

import operator
import os
from typing import TYPE_CHECKING, SupportsIndex

from .errors import CounterchainError

if TYPE_CHECKING:
    from typing_extensions import Buffer

Path = str | os.PathLike[str]


def checked_path(path: object, name: str) -> str:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str):
        raise CounterchainError(
            f"`{name}` must be a path, not {type(text).__name__}", "pass a str or a pathlib.Path"
        )
    if "\0" in text:
        raise CounterchainError(f"`{name}` holds a null character", "pass a file's name")
    return text


def checked_text(value: object, name: str, hint: str) -> str:
    if not isinstance(value, str):
        raise CounterchainError(f"{name} must be text, not {type(value).__name__}", hint)
    return value


def checked_bytes(value: "Buffer", name: str) -> bytes:
    if isinstance(value, bytes):
        return value
    try:
        return bytes(memoryview(value))
    except TypeError:
        hint = (
            "convert hex with bytes.fromhex" if isinstance(value, str) else "pass one bytes object"
        )
        raise CounterchainError(
            f"the {name} must be bytes, not {type(value).__name__}", hint
        ) from None


def integer_in(value: SupportsIndex, allowed: range | tuple[int, ...]) -> int | None:
    """An integer of any type, such as NumPy's, as an int. None if it is not one of `allowed`."""
    try:
        number = operator.index(value)
    except TypeError:
        return None
    return number if number in allowed else None


def readable(data: "Buffer") -> memoryview:
    try:
        view = memoryview(data)
    except TypeError:
        raise CounterchainError(
            f"`data` must be a buffer, not {type(data).__name__}", "encode text to bytes first"
        ) from None
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def writable(out: "Buffer") -> memoryview:
    try:
        view = memoryview(out).cast("B")
        if not view.readonly:
            return view
    except TypeError:
        pass
    raise CounterchainError("`out` must be a writable, contiguous buffer", "pass a bytearray")

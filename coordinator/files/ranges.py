"""Decrypting one range of a file's plaintext."""

from collections.abc import Callable
from functools import partial
from typing import SupportsIndex

from ...common.arguments import integer_in
from ...common.errors import CounterchainError
from ...common.formats.keyring import Keyring
from ...common.modes.base import Job
from .plaintext import Plaintext


def range_plan(
    keyring: Keyring,
    offset: SupportsIndex | None,
    length: SupportsIndex | None,
    salvage: bool,
    on_device: bool,
) -> Callable[[Job], None]:
    """For `length` bytes from `offset`, or as many as there are."""
    if salvage:
        raise CounterchainError("salvaging takes the whole file", "leave out --offset and --length")
    start, most = _checked(offset, "offset") or 0, _checked(length, "length")
    return partial(_decrypt, keyring, start, most, on_device)


def _checked(number: SupportsIndex | None, name: str) -> int | None:
    if number is None:
        return None
    if (checked := integer_in(number, range(1 << 63))) is None:
        raise CounterchainError(f"the {name} cannot be {number!r}", "give a number of bytes")
    return checked


def _decrypt(keyring: Keyring, offset: int, length: int | None, on_device: bool, job: Job) -> None:
    plaintext, done = Plaintext(job, keyring, on_device), 0
    if not plaintext.at(offset) and offset > (size := plaintext.size()):
        raise CounterchainError(
            f"the offset {offset:,} is past the end of the plaintext",
            f"{job.label} holds {size:,} bytes",
        )
    job.reserve(0)
    job.watcher.started(length)
    while done != length and (part := plaintext.at(offset + done)):
        job.write(done, part := part if length is None else part[: length - done])
        job.watcher.passed(len(part))
        done += len(part)

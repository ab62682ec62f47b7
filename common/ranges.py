"""A task's bytes: in memory, or still in a file, to be read by whoever runs the task."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from . import _native
from .errors import CounterchainError, failed_to

STAGING_PREFIX = ".counterchain-partial-"
"""How an unfinished output's name begins. A worker writes to no other file."""


def identity_of(fd: int) -> str:
    """Identify a file and its last change. A copy has another stamp, however it was made."""
    info = os.fstat(fd)
    return f"{info.st_ino}:{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}"


class OpenFile(NamedTuple):
    fd: int
    label: str
    identity: str = ""
    """What an input looked like when the job began."""
    shared_name: str = ""
    """Its path under the shared folder, if workers are to open it themselves."""

    def changed(self) -> CounterchainError:
        return CounterchainError(
            f"{self.label} changed while it was being read",
            "wait until nothing writes to it, then try again",
        )

    def check_unchanged(self) -> None:
        if identity_of(self.fd) != self.identity:
            raise self.changed()


class FileRange:
    """Part of a file. It measures, slices and converts to bytes as a memoryview does."""

    __slots__ = ("file", "length", "offset")

    def __init__(self, file: OpenFile, offset: int, length: int) -> None:
        self.file = file
        self.offset = offset
        self.length = length

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, part: slice) -> "FileRange":
        start, stop, _ = part.indices(self.length)
        return FileRange(self.file, self.offset + start, max(0, stop - start))

    def __bytes__(self) -> bytes:
        buffer = bytearray(self.length)
        self.read_into(memoryview(buffer))
        return bytes(buffer)

    def read_into(self, buffer: memoryview) -> None:
        done = 0
        while done < self.length:
            try:
                count = os.preadv(self.file.fd, [buffer[done:]], self.offset + done)
            except OSError as error:
                raise failed_to(f"read {self.file.label}", error) from error
            if not count:
                raise self.file.changed()
            done += count

    def write(self, data: memoryview) -> None:
        done = 0
        while done < self.length:
            try:
                done += os.pwrite(self.file.fd, data[done:], self.offset + done)
            except OSError as error:
                raise failed_to(f"write {self.file.label}", error) from error


Payload = memoryview | FileRange


def gather(parts: Sequence[Payload]) -> memoryview:
    """The parts end to end in memory. A single part that is there already is not copied."""
    if len(parts) == 1 and isinstance(parts[0], memoryview):
        return parts[0]
    whole = rest = _native.scratch(sum(map(len, parts)))
    for part in parts:
        if isinstance(part, FileRange):
            part.read_into(rest[: len(part)])
        else:
            rest[: len(part)] = part
        rest = rest[len(part) :]
    return whole


def scatter(data: memoryview, parts: Sequence[Payload]) -> None:
    """Fill the parts from `data`, in order."""
    for part in parts:
        if isinstance(part, FileRange):
            part.write(data[: len(part)])
        else:
            part[:] = data[: len(part)]
        data = data[len(part) :]

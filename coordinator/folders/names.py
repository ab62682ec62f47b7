"""Collections of names that stay small in memory, even for a folder of millions."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from typing import IO

HELD = 20_000
_BUCKETS = 4096


class NameStack:
    """All but its top lies in a temporary file."""

    def __init__(self) -> None:
        self._top: list[str] = []
        self._file: IO[bytes] | None = None
        self._sizes: list[int] = []

    def close(self) -> None:
        if self._file:
            self._file.close()

    def push(self, names: Iterable[str]) -> None:
        self._top += names
        if len(self._top) > 2 * HELD:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.seek(sum(self._sizes))
            self._sizes.append(self._file.write(os.fsencode("\0".join(self._top[:HELD]))))
            del self._top[:HELD]

    def pop(self) -> str:
        if not self._top:
            assert self._file
            size = self._sizes.pop()
            self._file.seek(sum(self._sizes))
            self._top = os.fsdecode(self._file.read(size)).split("\0")
        return self._top.pop()


class NameSet:
    """It keeps eight bytes of each name's hash."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._buckets: dict[int, bytearray] = defaultdict(bytearray)
        for name in names:
            bucket, mark = _hashed(name)
            self._buckets[bucket] += mark

    def __contains__(self, name: str) -> bool:
        bucket, mark = _hashed(name)
        return mark in self._buckets.get(bucket, b"")


def _hashed(name: str) -> tuple[int, bytes]:
    return hash(name + "/") % _BUCKETS, hash(name).to_bytes(8, signed=True)

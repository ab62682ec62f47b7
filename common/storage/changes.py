"""Tells a change to a file's contents from a change to its links, name, owners or attributes.

A write moves the modification time, but a program can set that back. Nothing can set back the
change time, which moves for the other reasons too. So each move of it needs one of those reasons.
Only Linux shows them all. Elsewhere the size and the modification time must do.
"""

import os
import threading
from time import monotonic
from typing import NamedTuple

from ..errors import CounterchainError, trying_to
from ..platform import metadata

_GLANCE_SECONDS = 0.02


class _Look(NamedTuple):
    contents: tuple[int, int]
    mark: int
    links: int
    name: str
    others: object


class ChangeWatch:
    def __init__(self, fd: int) -> None:
        self._fd, self._lock = fd, threading.Lock()
        self._first = self._last = _look(fd)
        self._changed = False
        self._next_glance = monotonic() + _GLANCE_SECONDS

    def glance(self) -> bool:
        """As `changed`, but only now and then. Frequent looks keep events from hiding others."""
        if (now := monotonic()) < self._next_glance:
            return False
        self._next_glance = now + _GLANCE_SECONDS
        return self.changed()

    def check(self, label: str) -> None:
        with trying_to(f"read {label}"):
            if self.changed():
                raise changed(label)

    def changed(self) -> bool:
        with self._lock:
            last, info = self._last, os.fstat(self._fd)
            if (_contents(info), metadata.change_mark(last.name, info)) != (
                last.contents,
                last.mark,
            ):
                self._last = now = _look(self._fd)
                explained = now._replace(mark=last.mark) != last
                self._changed |= now.contents != last.contents or not explained
            if self._last is not self._first:
                self._changed |= metadata.is_replaced(self._first.name, info)
            return self._changed


def changed(label: str) -> CounterchainError:
    return CounterchainError(
        f"{label} changed while it was being read",
        "wait until nothing writes to it, then try again",
    )


def _contents(info: os.stat_result) -> tuple[int, int]:
    return info.st_size, info.st_mtime_ns


def _look(fd: int) -> _Look:
    info = os.fstat(fd)
    while True:
        name, attributes = metadata.name_of(fd), metadata.attributes_of(fd)
        before, info = info, os.fstat(fd)
        if info.st_ctime_ns == before.st_ctime_ns or _contents(info) != _contents(before):
            others = info.st_mode, info.st_uid, info.st_gid, attributes
            mark = metadata.change_mark(name, info)
            return _Look(_contents(info), mark, info.st_nlink, name, others)

"""A second process, which tidies up after this one even if this one is killed."""

import os
import sys
from contextlib import suppress

from .forks import after_fork
from .syncing import release

_pipes: set[int] = set()


class Cleaner:
    """Removes a file once it is closed, or this process dies. It does nothing if it cannot start.

    Windows needs none, as it removes a killed job's hidden file itself.
    Shell commands to run `first`, if the file is still there, find their `arguments` from $1 on.
    It keeps the descriptor that it `holds` open until it is done, and so any lock on that.
    """

    _reader = _writer = -1
    _pid = 0

    def __init__(
        self, path: str, first: str = "", *arguments: str, holds: int | None = None
    ) -> None:
        if sys.platform == "win32":
            return
        script = f'trap "" HUP TERM; read -r _; [ -e "$0" ] || exit\n{first}\nrm -f -- "$0"'
        self._reader, self._writer = os.pipe()
        _pipes.add(self._writer)
        streams = [
            (os.POSIX_SPAWN_DUP2, self._reader, 0),
            (os.POSIX_SPAWN_DUP2, 0 if holds is None else holds, 3),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ]
        with suppress(OSError):
            words = ["sh", "-c", script, path, *arguments]
            self._pid = os.posix_spawn("/bin/sh", words, {}, file_actions=streams, setpgroup=0)

    def close(self) -> None:
        if self._writer not in _pipes:  # This is a fork, and the file is its parent's.
            return
        with suppress(OSError):
            try:
                os.write(self._writer, b"\n")  # A fork by a library's C code may hold the pipe.
            finally:
                _pipes.remove(self._writer)
                release(self._writer)
                release(self._reader)
            if self._pid:
                os.waitpid(self._pid, 0)


def _close_pipes() -> None:
    """A fork that outlives this process must not keep its cleaners waiting."""
    while _pipes:
        release(_pipes.pop())


after_fork(_close_pipes)

"""How either end spends the threads that the system allows it."""

from typing import NamedTuple, Self

from .sockets import ZERO_COPY_THREADS

_BESIDES = 2  # One more of libzmq's, and one that watches memory or a parent, or looks names up.


class Allowance(NamedTuple):
    tasks: int = 1
    io: int = 1
    zero_copy: bool = False

    @property
    def total(self) -> int:
        """Apart from the main thread."""
        return self.tasks + self.io + ZERO_COPY_THREADS * self.zero_copy + _BESIDES

    def within(self, total: int) -> Self:
        """Cut down to a total. Tasks are the last to lose, and I/O keeps one in any case."""
        tasks = min(self.tasks, max(1, total - _BESIDES - 1))
        left = max(1, total - _BESIDES - tasks)
        zero_copy = self.zero_copy and left > ZERO_COPY_THREADS
        return type(self)(tasks, min(self.io, left - ZERO_COPY_THREADS * zero_copy), zero_copy)

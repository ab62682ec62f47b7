"""How a worker spends the threads that the system allows it."""

from typing import NamedTuple, Self

from .sockets import ZERO_COPY_THREADS

_BESIDES = 2  # One more of libzmq's, and one that watches the memory or the parent.


class Allowance(NamedTuple):
    tasks: int = 1
    io: int = 1
    zero_copy: bool = False

    @property
    def total(self) -> int:
        """Apart from the main thread."""
        return self.tasks + self.io + ZERO_COPY_THREADS * self.zero_copy + _BESIDES

    def within(self, total: int) -> Self:
        """Cut down to a total, which is at least the default's. Tasks are the last to lose."""
        tasks = min(self.tasks, total - _BESIDES - 1)
        left = total - _BESIDES - tasks
        zero_copy = self.zero_copy and left > ZERO_COPY_THREADS
        return type(self)(tasks, min(self.io, left - ZERO_COPY_THREADS * zero_copy), zero_copy)

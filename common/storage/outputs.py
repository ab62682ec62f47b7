"""What a job writes: an output to commit or withdraw, or a stream."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

from ..errors import CounterchainError
from ..platform import signals
from ..ranges import Data, Range, Store
from ..watcher import Watcher


class Output(Store):
    """Closing it withdraws whatever was not committed."""

    staged = True
    """Whether it takes writes in any order, and shows none before `commit`."""
    in_memory = False
    """Whether `at` gives views that a kernel can fill."""
    is_terminal = False
    remote = False
    """Whether it goes to a server, and holds buffers meanwhile."""

    @property
    def damage(self) -> str:
        """What has been lost if the job fails now, as part of a sentence."""
        return ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *ending: object) -> None:
        error = ending[1]
        if isinstance(error, CounterchainError) and self.damage:
            error.hint = f"{self.damage}; {error.hint}"
        elif isinstance(error, KeyboardInterrupt) and self.damage:
            error.add_note(self.damage)
        self.close()

    def close(self) -> None:
        """Release what it holds."""

    def reserve(self, size: int) -> None:
        """Expect `size` bytes. This comes before the first write, and the last call counts."""

    def at(self, offset: int, size: int) -> Data:
        """The place for a task's output."""
        return Range(self, offset, size)

    @property
    def least_span(self) -> int | None:
        """The fewest bytes that a worker may fill at once, but at the end. None if it may not."""
        return 0 if self.shared else None

    def span_at(self, offset: int, size: int) -> Data:
        """As `at`, for a task that spans many messages. Each is asked for in order."""
        return self.at(offset, size)

    def accept(self, receipt: str, remake: Callable[[], str]) -> None:
        """Take the next span's receipt. Should that span be lost, `remake` fills it from here."""

    def fence_writers(self, watcher: Watcher) -> None:
        """Put it beyond the reach of any worker that still has it open."""

    def commit(self) -> None:
        """Make it visible, now that it is whole."""


class StreamOutput(Output, ABC):
    """An output that is written in order by the job's own thread, and can take nothing back."""

    staged = False
    _offset = 0

    @abstractmethod
    def write_some(self, data: memoryview) -> int:
        """Write what can be, and return how many bytes that was."""

    def write(self, offset: int, data: bytes | memoryview) -> None:
        assert offset == self._offset or not data, "a stream must be written in order"
        self._offset += len(data)
        rest = memoryview(data)
        while rest:
            rest = rest[self.write_some(rest) :]

    def flush(self) -> None:
        """Hand on whatever it has buffered."""

    def commit(self) -> None:
        self.flush()
        with signals.committing():
            pass  # It is all out, and a signal that comes later is too late to stop it.


class Relay(StreamOutput):
    """Stands in front of another output, to see each byte on its way."""

    _relayed = 0

    def __init__(self, output: Output) -> None:
        self._output = output

    def reserve(self, size: int) -> None:
        self._output.reserve(size)

    def write_some(self, data: memoryview) -> int:
        self._output.write(self._relayed, data)
        self._relayed += len(data)
        return len(data)

    def commit(self) -> None:
        self._output.commit()

    def close(self) -> None:
        self._output.close()

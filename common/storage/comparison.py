"""An output that keeps nothing, and compares what it is given with another storage's bytes."""

from ..errors import CounterchainError
from ..ranges import gather
from .base import Input, Output, Storage, StreamOutput


class Comparison(Storage):
    def __init__(self, original: Storage, source: Storage) -> None:
        self._original, self._subject = original, source.label

    def open_input(self) -> Input:
        return self._original.open_input()

    def open_output(self) -> Output:
        return _Output(self.open_input(), self._subject)


class _Output(StreamOutput):
    def __init__(self, original: Input, subject: str) -> None:
        self._original, self._subject = original, subject
        self._matched = 0

    def write_some(self, data: memoryview) -> int:
        expected = gather([self._original.read(len(data))])
        if bytes(expected) != bytes(data):
            raise self._differs()
        return len(data)

    def _differs(self) -> CounterchainError:
        return CounterchainError(f"{self._subject} differs from {self._original.label}")

    def close(self) -> None:
        self._original.close()

"""A message that does not exist. Reading and writing it only take the coordinator's time."""

from collections.abc import Callable

from ...common.ranges import Range, SharedName
from ...common.storage.base import Storage
from ...common.storage.inputs import Input, RangeInput
from ...common.storage.outputs import Output


class SimulatedStorage(Storage, Output):
    def __init__(self, size: int, shared: bool, touched: Callable[[int], None]) -> None:
        """`touched` hears of each count of bytes that the coordinator reads or writes."""
        self._size, self._touched = size, touched
        self.shared = SharedName("imaginary") if shared else None

    def open_input(self) -> Input:
        source = RangeInput(Range(self, 0, self._size))
        source.shared = bool(self.shared)
        return source

    def open_output(self) -> Output:
        return self

    def read_into(self, offset: int, buffer: memoryview) -> None:
        self._touched(len(buffer))

    def write(self, offset: int, data: bytes | memoryview) -> None:
        self._touched(len(data))

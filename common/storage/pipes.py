"""Descriptors that go one way: pipes, terminals, sockets and devices. Each owns its descriptor."""

from ..errors import failed_to
from ..platform import filesystem
from ..platform.syncing import release
from .inputs import StreamInput
from .outputs import StreamOutput


class PipeInput(StreamInput):
    def __init__(self, fd: int, label: str) -> None:
        self._fd, self.label = fd, label
        filesystem.widen_pipe(fd)

    def read_some(self, buffer: memoryview) -> int:
        try:
            return filesystem.read_some(self._fd, buffer)
        except OSError as error:
            raise failed_to(f"read {self.label}", error) from error

    def close(self) -> None:
        release(self._fd)


class PipeOutput(StreamOutput):
    def __init__(self, fd: int, label: str) -> None:
        self._fd, self._label = fd, label
        self.is_terminal = filesystem.is_terminal(fd)
        filesystem.widen_pipe(fd)

    def write_some(self, data: memoryview) -> int:
        try:
            return filesystem.write_some(self._fd, data)
        except OSError as error:
            raise failed_to(f"write {self._label}", error) from error

    def close(self) -> None:
        release(self._fd)

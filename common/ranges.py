"""Data that may not have been read yet. Whoever runs a task reads its ranges."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, Protocol

from . import _native

Chunks = Callable[[], Iterator[memoryview]]
"""Makes some bytes, a little at a time, and the same ones whenever it is called."""


class SharedName(NamedTuple):
    """How workers find a file for themselves."""

    path: str
    identity: str = ""
    """An input's file identity, by which a worker knows that it has the same version."""
    upload: str = ""
    part: int = 0
    """Where an object's bytes go: to this part of that unfinished upload."""
    lead: bytes = b""
    """What comes before them in the part."""


class Store:
    """Bytes that can be read, or written, at any offset. Any thread may call it."""

    shared: SharedName | None = None

    def read_into(self, offset: int, buffer: memoryview) -> None:
        """Fill all of `buffer`."""
        raise NotImplementedError

    def descriptor(self) -> AbstractContextManager[int | None]:
        """Lend its descriptor, if it has one, and turn a failed read of that into our error."""
        return nullcontext()

    def in_order(self, end: int) -> "AbstractContextManager[Store]":
        """The same bytes, for one thread to read in order, as far as `end`."""
        return nullcontext(self)

    def write(self, offset: int, data: bytes | memoryview) -> None:
        raise NotImplementedError

    def fill(self, offset: int, size: int, chunks: Chunks) -> str:
        """Write `size` bytes as they are made. Return the store's receipt, if it gives one."""
        for chunk in chunks():
            self.write(offset, chunk)
            offset += len(chunk)
        return ""

    def check_unchanged(self) -> None:
        """Raise if it is an input, and has been written to since the job began."""

    def unshare_if_touched(self) -> bool:
        """Stop being `shared` if workers would not know it again, though its bytes are the same."""
        return False


class Range:
    """Part of a store. It measures, slices and converts to bytes as a memoryview does."""

    __slots__ = ("length", "offset", "store")

    def __init__(self, store: Store, offset: int, length: int) -> None:
        self.store = store
        self.offset = offset
        self.length = length

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, part: slice) -> "Range":
        start, stop, _ = part.indices(self.length)
        return Range(self.store, self.offset + start, max(0, stop - start))

    def __bytes__(self) -> bytes:
        buffer = bytearray(self.length)
        self.store.read_into(self.offset, memoryview(buffer))
        return bytes(buffer)


Data = memoryview | Range


class Reader(Protocol):
    """An input, from its start."""

    label: str
    """Its name in messages."""
    size: int | None
    """Its length, unless it is a stream."""

    def read(self, size: int) -> Data:
        """The next `size` bytes, or fewer at the end."""


def gather(parts: Sequence[Data]) -> memoryview:
    """The parts end to end in memory. A single part that is there already is not copied."""
    if len(parts) == 1 and isinstance(parts[0], memoryview):
        return parts[0]
    whole = rest = _native.scratch(sum(map(len, parts)))
    for part in parts:
        if isinstance(part, Range):
            part.store.read_into(part.offset, rest[: len(part)])
        else:
            rest[: len(part)] = part
        rest = rest[len(part) :]
    return whole


def scatter(data: memoryview, parts: Sequence[Data]) -> None:
    """Fill the parts from `data`, in order."""
    for part in parts:
        if isinstance(part, Range):
            part.store.write(part.offset, data[: len(part)])
        else:
            part[:] = data[: len(part)]
        data = data[len(part) :]

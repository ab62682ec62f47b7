"""A native function over lanes, and what it can do. docs/kernels.md lists names and states."""

from collections.abc import Callable
from typing import NamedTuple

from . import _native
from .errors import CounterchainError, no_thread
from .ranges import Data, Range, gather

TAG_BYTES = 16
PROGRAM = "program "
SEGMENT_KERNELS = _native.SEAL_SEGMENT, _native.OPEN_SEGMENT
SEAL_SPAN, OPEN_SPAN = SPAN_KERNELS = "span-seal", "span-open"
MAX_SPAN_SEGMENTS = 1024
"""Full ones. The last of a file may follow them."""

Seek = Callable[[bytes, Data, int], bytes]
"""A lane's state at some offset in its data, given its state at the start."""


def cost_of(cipher: str, backend: str | None) -> int:
    """A byte takes at least as long as this many do in hardware AES, so less is worth sharing.

    Tuned DES is slow too, but splitting a message would cost it its interleaved lanes.
    """
    if backend == "masked-bytewise" or (backend == "textbook" and cipher == "ecsc"):
        return 256
    return 8 if cipher == "ecsc" or backend in ("textbook", "masked") else 1


def refusal(error: ValueError) -> CounterchainError:
    """What a native call refused."""
    hint = "leave out --backend: all give the same bytes" if "inverse" in str(error) else ""
    return CounterchainError(str(error), hint)


class Tagging(NamedTuple):
    """A GMAC tag over each lane's ciphertext, which is the kernel's output or its input."""

    key: bytes
    segment: int
    of_output: bool

    def __repr__(self) -> str:
        return f"<tags for segment {self.segment}>"

    def tags(self, ciphertext: memoryview, stride: int, lanes: range) -> bytes:
        return _native.lane_tags(
            self.key, self.segment, ciphertext, stride, lanes.start, len(lanes)
        )


class Kernel(NamedTuple):
    name: str
    cipher: str
    key: bytes
    backend: str | None = None
    tagging: Tagging | None = None
    """If it tags its lanes, each must go through it in one call."""
    unit: int = 16
    """Otherwise a lane can be cut at any multiple of this many bytes."""
    seek: Seek | None = None
    """If it can start in mid-lane, the parts of one lane need not wait for each other."""
    summed: bytes = b""
    """Masks the bytes of a state that are a sum. `seek` leaves them zero, and `join` adds them."""

    def __repr__(self) -> str:
        return f"<{self.name} over {self.cipher}>"

    @property
    def traced(self) -> bool:
        """Whether its name is the program of a user's own mode."""
        return self.name.startswith(PROGRAM)

    @property
    def whole_segment(self) -> bool:
        """Whether it does all the work of a file's segment, which then cannot be cut."""
        return self.name in SEGMENT_KERNELS

    @property
    def spans(self) -> bool:
        """Whether it does many segments in turn, from shared storage to shared storage."""
        return self.name in SPAN_KERNELS

    @property
    def passes(self) -> int:
        """About how many times it goes through the cipher, or does as much other work."""
        if not self.traced:
            return 1
        return max(1, self.name.count("crypt"), self.name.count(";") // 8)

    @property
    def cost(self) -> int:
        return cost_of(self.cipher, self.backend) * self.passes

    @property
    def in_place(self) -> bool:
        """Whether its output can take its input's place."""
        return self.name in _native.IN_PLACE and (not self.tagging or self.tagging.of_output)

    def output_bytes(self, states: bytes, size: int) -> int:
        """The length of its output, for `size` bytes of input."""
        if not self.whole_segment:
            return size
        try:
            return _native.segment_output_bytes(self.name, states)
        except ValueError as error:
            raise refusal(error) from None

    def run(
        self, states: bytes, data: bytes | memoryview, out: memoryview | None, stride: int = 0
    ) -> bytes:
        """Advance lanes on this thread, and return their new states."""
        name, cipher, key, backend = self[:4]
        try:
            return _native.run(name, cipher, backend, key, states, data, out, stride)
        except ValueError as error:
            raise refusal(error) from None
        except MemoryError as error:
            if "thread" in str(error):
                raise no_thread(f"the kernel {name}", "leave out --buffer-size") from None
            raise

    def run_slice(
        self, states: bytes, data: memoryview, out: memoryview, stride: int, part: tuple[int, int]
    ) -> bytes:
        """As `run`, over only some bytes of each lane: from which, and how many."""
        name, cipher, key, backend = self[:4]
        try:
            return _native.run(name, cipher, backend, key, states, data, out, stride, part)
        except ValueError as error:
            raise refusal(error) from None

    def run_and_tag(
        self, states: bytes, data: memoryview, out: memoryview | None, stride: int, lanes: range
    ) -> tuple[bytes, bytes]:
        """As `run`, with any tags too. `lanes` are their places in the message."""
        if not (tagging := self.tagging):
            return self.run(states, data, out, stride), b""
        ciphertext = data
        if tagging.of_output:
            ciphertext = out = _native.scratch(len(data)) if out is None else out
        return self.run(states, data, out, stride), tagging.tags(ciphertext, stride, lanes)

    def run_segment(self, state: bytes, data: Data, out: memoryview | None) -> bytes:
        """As `run`, for a whole segment. The same call reads it, if it lies in a file."""
        try:
            if isinstance(data, Range):
                with data.store.descriptor() as fd:
                    if fd is not None:
                        place = fd, data.offset, data.length
                        return _native.run_segment(self.name, self.key, state, place, out)
            return _native.run_segment(self.name, self.key, state, gather([data]), out)
        except ValueError as error:
            raise refusal(error) from None

    def join(self, earlier: bytes | bytearray, later: bytes) -> bytes:
        """Lanes' states after two parts, given the states after each."""
        if not self.summed:
            return later
        masks = self.summed * (len(later) // len(self.summed))
        sums = int.from_bytes(earlier) & int.from_bytes(masks)
        return (sums ^ int.from_bytes(later)).to_bytes(len(later))

    def apply(self, state: bytes, data: bytes) -> bytes:
        """The output for a few blocks that are not worth a task."""
        out = memoryview(bytearray(len(data)))
        self.run(state, data, out)
        return bytes(out)

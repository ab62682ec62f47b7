"""What a mode is made of: lanes, their steps, and the job that runs them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from ..ranges import Payload
from ..tasks import Kernel, Outcome, Tagging

BLOCK_BYTES = {"aes": 16, "des": 8}
KEY_BYTES = {"aes": (16, 24, 32), "des": (8,)}
MAX_PROCESSES = 16


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


class Lanes:
    """Chains that advance together. Their steps run in order, each from the last one's states."""

    __slots__ = ("affinity", "backend", "kernel", "numbers", "states", "worker")

    def __init__(
        self,
        kernel: Kernel,
        states: bytes = b"",
        numbers: range = range(1),
        affinity: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.states = states
        self.numbers = numbers
        self.affinity = affinity  # See `Task.affinity`.
        self.worker = self.backend = ""  # Where the latest step ran.


class Step(NamedTuple):
    lanes: Lanes
    data: tuple[Payload, ...]
    offsets: tuple[int, ...] | None
    """Where each part's output belongs. With none it is handed to the plan; None drops it."""
    stride: int = 0
    tagging: Tagging | None = None


class Done(NamedTuple):
    step: Step
    outcome: Outcome


class Piece(NamedTuple):
    offset: int
    data: Payload
    last: bool

    def step(self, lanes: Lanes) -> Step:
        """The step that puts this piece's output at the same offset."""
        return Step(lanes, (self.data,), (self.offset,))


class Watcher:
    """Hears how a job is going. This one says nothing."""

    def started(self, size: int | None) -> None:
        """A job begins on `size` bytes, if that is known."""

    def advanced(self, size: int, outcome: Outcome) -> None:
        """A step has put out `size` more bytes."""

    def assisted(self, size: int, outcome: Outcome) -> None:
        """A step has prepared `size` bytes for another lane."""

    def chained(self, groups: Iterable[Lanes], tails: bytes, mac: bytes) -> None:
        """A Counter Chain message is whole. `tails` holds its processes' tails end to end."""

    def warn(self, message: str) -> None:
        """Something went wrong that the job survives."""


class Job(Protocol):
    """A plan's view of its input, its output and the machines between them."""

    watcher: Watcher
    size: int | None
    """The input's length, unless it is a pipe."""
    piece_bytes: int
    """The most that one step should carry."""
    remote: bool
    """Whether steps run in other processes."""
    in_place: bool
    """Whether steps copy nothing, so that `piece_bytes` need not bind them."""
    staged: bool
    """Whether output can be written in any order, and is withdrawn if the job fails."""

    def whole(self) -> Payload:
        """All of the input, to slice at will. A pipe is buffered, up to a limit."""

    def pieces(self, unit: int, *, spread: bool) -> Iterator[Piece]:
        """The input in order: at least one piece, and all but the last of whole `unit`s.

        Independent pieces are `spread`: cut small enough for every slot to get one.
        """

    def shares(self, size: int) -> int:
        """Among how many steps `size` bytes are best divided, to keep every slot busy."""

    def run(self, steps: Iterable[Step]) -> Iterator[Done]:
        """Run steps, drawing them as the window allows, and yield them in the same order.

        `steps` may itself draw on another `run`, to feed one lane from another.
        """

    def deliver(self, done: Done) -> None:
        """Release a step's output. Unless it is `staged`, this must go in order of offset."""

    def transform(self, steps: Iterable[Step]) -> None:
        """Run steps and deliver them all."""

    def reserve(self, size: int) -> None:
        """Announce the output's length before writing, where it differs from the input's."""

    def write(self, offset: int, data: bytes | memoryview) -> None:
        """Deliver bytes that the plan made itself."""


class Request(NamedTuple):
    """What the user asked of a mode, checked against what it accepts."""

    cipher: str
    key: bytes
    iv: bytes
    backend: str | None = None
    processes: int = MAX_PROCESSES
    pad: bool = True
    settings: Mapping[str, int] = {}

    def __repr__(self) -> str:
        return f"<request for {self.cipher}>"

    @property
    def block(self) -> int:
        return BLOCK_BYTES[self.cipher]

    @property
    def weight(self) -> int:
        """A byte takes at least as long as this many do in hardware AES, so less is worth sharing.

        Tuned DES is slow too, but splitting a message would cost it its interleaved lanes.
        """
        return 8 if self.cipher == "ecsc" or self.backend in ("textbook", "masked") else 1

    def kernel(self, name: str, key: bytes | None = None) -> Kernel:
        return Kernel(name, self.cipher, key or self.key, self.backend)


class Setting(NamedTuple):
    """A number that only some modes take. It becomes a keyword of the API and a flag of `raw`."""

    name: str
    help: str
    allowed: range | tuple[int, ...]
    default: int


Plan = Callable[[Job, Request], None]

Room = Callable[[int], memoryview]
"""Gives the whole output, once told its size."""

Shortcut = Callable[[Request, memoryview, Room], bool]
"""Does a whole message on this thread, where planning would take as long as 500 kB of AES.

It returns False to leave the message to the plan, which alone words errors.
"""


class Mode(NamedTuple):
    name: str
    encrypt: Plan
    decrypt: Plan
    keys: Mapping[str, tuple[int, ...]] = KEY_BYTES
    """The ciphers that it runs over, the default first, each with its key lengths."""
    iv_bytes: range | tuple[int, ...] | None = None
    """The IV's lengths: one block unless given, and `(0,)` where it takes none."""
    iv_optional: bool = False
    """Whether the ciphertext carries the IV, so that a random one will do."""
    always_pads: bool = False
    settings: tuple[Setting, ...] = ()
    weakness: str = ""
    """Why it needs `--insecure`, if it does."""
    encrypt_at_once: Shortcut | None = None
    decrypt_at_once: Shortcut | None = None

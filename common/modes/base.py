"""What a mode is: a function that cuts a message into chains, and finishes it from their states.

It says what the bytes mean. Where they lie and who computes them is the job's business.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol, SupportsIndex, TypeVar

from ..arguments import integer_in
from ..errors import AuthenticationError, CounterchainError
from ..kernels import Kernel, Seek
from ..ranges import Data, Reader
from ..watcher import Watcher

if TYPE_CHECKING:
    from .own.trace import Traces
else:
    Traces = object  # A quoted type in a named tuple is compiled at import, which is slow.

BLOCK_BYTES = {"aes": 16, "des": 8}
KEY_BYTES = {"aes": (16, 24, 32), "des": (8,)}
MAX_PROCESSES = 16
_PROCESSES = range(1, MAX_PROCESSES + 1)


def check_processes(processes: SupportsIndex | None) -> int:
    if processes is None:
        return MAX_PROCESSES
    if (count := integer_in(processes, _PROCESSES)) is None:
        raise CounterchainError(
            f"a message cannot have {processes!r} processes", f"ask for 1 to {MAX_PROCESSES}"
        )
    return count


def wrong_length(message: str) -> AuthenticationError:
    """For a ciphertext that this mode cannot have made, under any key."""
    return AuthenticationError(
        message,
        "it was cut short, or made with another --mode or --cipher; "
        "what `counterchain encrypt` wrote needs `counterchain decrypt`",
    )


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


class Chains:
    """One or more independent chains of a kernel, each from its own first state."""

    def __init__(
        self,
        kernel: Kernel,
        states: bytes,
        data: "Data | Iterator[Data] | Chains",
        offset: int | None = 0,
        count: int = 1,
        stride: int = 0,
        fused: "Chains | None" = None,
    ) -> None:
        self.kernel = kernel
        self.states = states
        self.data = data
        """One chain can also take its data in chunks, or take another one's output."""
        self.offset = offset
        """Where the output belongs, if anywhere. Its kernel says how long it is."""
        self.count = count
        self.stride = stride
        """How far apart the chains start in the data. 0 gives all of it to one."""
        self.fused = fused
        """One chain that does the work of both this and the one that feeds it."""

        self.last_states = bytearray(states)
        """Once they have run: their states, end to end."""
        if kernel.summed:  # Every part of a sum starts from zero.
            self.states = kernel.join(states, states)
        self.tags = b""
        """And their tags, if the kernel makes any."""


SomeChains = TypeVar("SomeChains", bound=Chains)


class Job(Reader, Protocol):
    """A mode's view of its input and its output. It must write and release in order of offset."""

    watcher: Watcher
    staged: bool
    """Whether none of the output is seen unless the job succeeds."""

    def whole(self) -> Data:
        """All of the input, to slice at will. A stream is buffered, up to a limit."""

    def spooled(self) -> Data:
        """The same with no limit: a long stream goes to a temporary file."""

    def chunks(self, unit: int) -> Iterator[Data]:
        """The input in order: at least one chunk, and all but the last of whole `unit`s."""

    def run(self, *chains: Chains) -> None:
        """Run chains side by side, and release their output as it comes.

        The output of a chain that feeds another is not released.
        """

    def run_each(self, messages: Iterable[SomeChains]) -> Iterator[SomeChains]:
        """Run spans, or messages of up to 4 MiB, and yield each in order, not yet released."""

    def takes_whole(self, size: int) -> bool:
        """Whether messages of this size are best done whole, each in one task."""

    def span_length(self, size: int, keep: bool) -> int:
        """How many messages of this size one task should span, or 0 if workers cannot do that.

        They read such a task's data themselves, and write any output that it is to `keep`.
        """

    def release(self, chains: Chains) -> None:
        """Let their output be seen, now that it is known to be right."""

    def reserve(self, size: int) -> None:
        """Announce the output's length before writing, where it differs from the input's.

        Once all chains have run, a further call may lengthen it.
        """

    def write(self, offset: int, data: bytes | memoryview) -> None:
        """Write bytes that the mode made itself, such as a header or padding."""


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

    def kernel(
        self, name: str, *, key: bytes | None = None, unit: int = 16, seek: Seek | None = None
    ) -> Kernel:
        return Kernel(name, self.cipher, key or self.key, self.backend, None, unit, seek)


class Setting(NamedTuple):
    """A number that only some modes take. It becomes a keyword of the API and a flag of `raw`."""

    name: str
    help: str
    allowed: range | tuple[int, ...]
    default: int


Plan = Callable[[Job, Request], None]

Allocate = Callable[[int], memoryview]
"""Gives the whole output buffer, once told its size."""

DirectCall = Callable[[Request, memoryview, Allocate], None]
"""Does a whole message in one native call, for when its plan would make just one task."""


class Mode(NamedTuple):
    name: str
    encrypt: Plan
    decrypt: Plan
    summary: str = ""
    keys: Mapping[str, tuple[int, ...]] = KEY_BYTES
    """The ciphers that it runs over, the default first, each with its key lengths."""
    iv_bytes: range | tuple[int, ...] | None = None
    """The IV's lengths, unless it is one state: `(0,)` where it takes none."""
    iv_optional: bool = False
    """Whether the ciphertext carries the IV, so that a random one will do."""
    always_pads: bool = False
    settings: tuple[Setting, ...] = ()
    weakness: str = ""
    """Why it needs `--insecure`, if it does."""
    encrypt_directly: DirectCall | None = None
    decrypt_directly: DirectCall | None = None
    traces: Traces | None = None
    """What a user's own mode is made of."""
    file: str = ""
    """And where it came from, if a command loaded it."""

    def __hash__(self) -> int:
        return hash(self.name)

    def iv_sizes(self, cipher: str) -> range | tuple[int, ...]:
        blocks = self.traces.state_blocks if self.traces else 1
        return self.iv_bytes or (blocks * BLOCK_BYTES[cipher],)

"""The Rust crate in kernels/. Bad arguments raise ValueError, worded for the user."""

from collections.abc import Sequence
from typing import Literal

from typing_extensions import Buffer

IN_PLACE: Sequence[str]
"""The kernels that can put their output in their input's place."""

SEAL_SEGMENT: str
OPEN_SEGMENT: str
"""The kernels of `run_segment`."""

MAX_STATE_BLOCKS: int
MAX_STEP_OPERATIONS: int
MAX_OPERATIONS: int
"""A trace's limits: on a step's state and operations, and on the operations of any other."""

def run(
    kernel: str,
    cipher: str,
    backend: str | None,
    key: bytes,
    states: bytes,
    data: Buffer,
    out: Buffer | None,
    stride: int,
    slice: tuple[int, int] | None = None,
    /,
) -> bytes:
    """Advance some lanes over `data`, and return their new states.

    `states` holds the lanes' states end to end; a kernel without state has one lane. Lane `j` takes
    `data[j * stride : (j + 1) * stride]`, so the last lanes may be short or empty. A stride of 0
    gives all of `data` to a single lane. `out` is as long as `data` and does not overlap it, except
    that a kernel in `IN_PLACE` can be given one object for both. With `None` the output is dropped.
    Given an `out`, a `slice` limits each lane to some of its bytes: from which, and how many.

    docs/kernels.md lists the kernels with their keys and states.
    """

def evaluate(text: str, cipher: str, backend: str | None, key: bytes, inputs: bytes, /) -> bytes:
    """Run a trace once. Its outputs lie end to end, as its inputs do."""

def cyclic_values(text: str, /) -> list[int]:
    """The values of a step that depend on their own counterparts in earlier steps."""

class Framing:
    """All that one Counter Chain message has besides its CBC chains, which may run anywhere."""

    head: bytes
    """The encrypted counter, with which the message begins."""
    ivs: bytes
    """The chains' first states, end to end."""
    chains: int
    """How many there are: the processes asked for, or fewer in a short message."""
    stride: int
    """How far apart the chains start."""

    @staticmethod
    def to_encrypt(
        cipher: str, backend: str | None, key: bytes, iv: bytes, processes: int, size: int, /
    ) -> Framing:
        """For a plaintext of `size` bytes. The chains take its whole blocks."""

    @staticmethod
    def to_decrypt(
        cipher: str,
        backend: str | None,
        key: bytes,
        head: bytes,
        processes: int | None,
        size: int,
        /,
    ) -> Framing:
        """For the `size` bytes between head and ending. Without `processes`, the head tells."""

    def seal(self, states: bytes, rest: bytes, /) -> bytes:
        """The ending, from the chains' last states and the plaintext past their whole blocks.

        It is two blocks: the final one, which holds the padding, and the MAC.
        """

    def open(self, states: bytes, ending: bytes, /) -> bytes | None:
        """The plaintext in the final block, or None if the MAC, padding or count is wrong."""

def encrypt_cc(
    cipher: str,
    backend: str | None,
    key: bytes,
    iv: bytes,
    processes: int,
    data: Buffer,
    out: Buffer,
    /,
) -> None:
    """Framing and chains in one call. `out` has three blocks more than `data` has whole ones."""

def decrypt_cc(
    cipher: str, backend: str | None, key: bytes, data: Buffer, out: Buffer | None, /
) -> int | None:
    """The length of a Counter Chain message's plaintext, or None if the message is refused.

    A sound message's plaintext goes to `out`, if there is one, which must have that length.
    """

def run_segment(
    kernel: str,
    key: bytes,
    state: bytes,
    data: Buffer | tuple[int, int, int],
    out: Buffer | None,
    /,
) -> bytes:
    """Seal or open a whole segment of a file. The state comes back with its verdict.

    `data` may be a descriptor, an offset and a length, to read them. That can raise OSError, or
    EOFError if the file is shorter. docs/kernels.md has the key and the state.
    """

def segment_output_bytes(kernel: str, state: bytes, /) -> int:
    """How long the `out` of `run_segment` must be."""

def segment_hmac(key: bytes, place: bytes, head: bytes, ending: bytes, tags: bytes, /) -> bytes:
    """A segment's HMAC, where its chains have run apart."""

def lane_tags(
    key: bytes, segment: int, ciphertext: Buffer, stride: int, first: int, count: int, /
) -> bytes:
    """The GMAC tags of `count` of a segment's chains, from the `first`, which may be 0."""

def sha256(data: bytes, /) -> bytes: ...
def hmac_sha256(key: bytes, data: bytes, /) -> bytes: ...
def hkdf_sha256(key: bytes, salt: bytes, info: bytes, size: int, /) -> bytes: ...
def same_secret(a: bytes, b: bytes, /) -> bool:
    """Compare in constant time."""

class ShortTasks:
    """A worker's direct call, built from two of `wire.template`'s templates.

    `limits` gives the least and the greatest value of each number that the request leaves open.
    """

    def __init__(
        self,
        request: Sequence[bytes | str],
        limits: dict[str, tuple[int, int]],
        reply: Sequence[bytes | str],
        /,
    ) -> None: ...
    def answer(self, header: bytes, payload: Buffer, /) -> tuple[bytes, bytes] | None:
        """The reply's header and payload, or None if the request does not fit, or fails."""

def backends() -> list[str]:
    """The back ends that this CPU can run, fastest first."""

def resolve(cipher: str, backend: str | None, /) -> str:
    """The name of the code that runs for this request. `None` asks for the fastest."""

def scratch(size: int, /) -> memoryview:
    """A writable buffer with arbitrary contents, recycled once its last view is gone."""

def release_scratch() -> None:
    """Wipe and free the buffers that wait to be recycled."""

def overlaps(a: Buffer, b: Buffer, /) -> bool:
    """Whether two contiguous buffers share a byte."""

def first_difference(a: Buffer, b: Buffer, /) -> int | None:
    """Where two buffers differ, or the shorter ends. Comparing memoryviews is far slower."""

def aes_rounds_per_second(backend: str | None, /) -> tuple[float, float]:
    """Time the back end's AES instruction on registers alone, for about 20 ms.

    Returns rounds of one block a second: with enough independent blocks to keep the unit busy, and
    along one chain. Times 16, divided by the key's 10, 12 or 14 rounds, they bound the bytes a
    second of parallel and of serial modes. ValueError for a back end that has no such instruction.
    """

def masked_on_threads(
    scheme: Literal["data", "subbytes"], key: bytes, data: bytes, threads: int, /
) -> bytes:
    """ECB on the `masked-bytewise` back end, spread over 1 to 16 threads as Alhumyani does."""

def masked_traces(
    backend: str, key: bytes, data: bytes, masks: Literal["on", "stale", "zero"], seed: int, /
) -> tuple[bytes, bytes]:
    """ECB on a masked back end under the probe: the ciphertext, and a trace for each block.

    A trace has a row for each of the state's 16 bytes. A row has the Hamming weights of that byte's
    intermediate values, in order, with the two shares of each side by side. The masks follow from
    `seed`. With `stale` only the first is random, and none is renewed.
    """

def ecsc_on_four_threads(key: bytes, iv: bytes, data: bytes, /) -> bytes:
    """The `textbook` ECSC-128 on two producers and two consumers, as Suwais and Samsudin run it."""

def ecsc_time_stage(
    stage: Literal["keystream", "xor", "switch"], key: bytes, iv: bytes, rounds: int, /
) -> float:
    """The seconds that one stage of that model takes, alone, for `rounds` blocks."""

def counted_blocks() -> int:
    """The blocks that the `counting` back end has done on this thread since the last call."""

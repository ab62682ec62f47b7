"""The Rust crate in kernels/. Bad arguments raise ValueError, worded for the user."""

from typing_extensions import Buffer

def run(
    kernel: str,
    cipher: str,
    backend: str | None,
    key: bytes,
    states: bytes,
    data: Buffer,
    out: Buffer | None,
    stride: int,
    /,
) -> bytes:
    """Advance some lanes over `data`, and return their new states.

    `states` holds the lanes' states end to end; a kernel without state has one lane. Lane `j` takes
    `data[j * stride : (j + 1) * stride]`, so the last lanes may be short or empty. A stride of 0
    gives all of `data` to a single lane. `out` is as long as `data` and does not overlap it. With
    `None` the output is dropped.

    docs/kernels.md lists the kernels with their keys and states.
    """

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

def aes_rounds_per_second(backend: str | None, /) -> tuple[float, float]:
    """Time the back end's AES instruction on registers alone, for about 20 ms.

    Returns rounds of one block a second: with enough independent blocks to keep the unit busy, and
    along one chain. Times 16, divided by the key's 10, 12 or 14 rounds, they bound the bytes a
    second of parallel and of serial modes. ValueError for a back end that has no such instruction.
    """

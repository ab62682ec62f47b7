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

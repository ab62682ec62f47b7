"""The eight rows of the paper's tables, as kernel calls that work a buffer at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....common import _native
from ....common.kernels import Kernel
from ...lab import Case, Lab, Option, Timing, Trial, wrong_bytes
from ...profiles import TEXTBOOK, TUNED
from ...published import published

PAPER = published("tweakable-ofb")
BUFFERS: list[int] = PAPER["buffer_bytes"]
SERIES = TEXTBOOK, TUNED
"""Each is named for the back end that it asks for."""

SIZE = Option(
    "ofb-mb", "The message's size, unless the run is quick.", (str(PAPER["size_mb"]), "32", "8")
)


class Row(NamedTuple):
    plain_kernel: str
    """Gives the same bytes with no buffers, on one thread."""
    key_bytes: int
    state_bytes: int
    threads: int = 1

    @property
    def kernel(self) -> str:
        return self.plain_kernel + ("-buffered" if self.threads == 1 else "-threads")


OFB, CTR = "1x256-ofb", "2x256-ctr"
ROWS = {
    OFB: Row("ofb", 32, 16),
    "2x128-xex": Row("xex-ofb", 32, 64, threads=2),
    "1x128-xex": Row("xex-chain", 16, 32),
    "1x256-xex": Row("xex-chain", 32, 32),
    "2x128-xe": Row("xe-ofb", 32, 64, threads=2),
    "1x128-xe": Row("xe-chain", 16, 32),
    "1x256-xe": Row("xe-chain", 32, 32),
    CTR: Row("ctr", 32, 16, threads=2),
}
VARIANTS = "xex", "xe"


@dataclass(frozen=True, kw_only=True)
class Buffered(Case):
    """`mode` names a row. With no buffer, one thread interleaves that row's two chains."""

    buffer_bytes: int


def trials(lab: Lab) -> Iterator[Trial]:
    megabytes, repeats = (1, 6) if lab.quick else (int(lab.options[SIZE.name]), PAPER["repeats"])
    size = megabytes * 10**6
    bench = _Bench(lab, size)
    cells = [(name, buffer) for name in ROWS for buffer in BUFFERS]
    interleaved = [(f"2x128-{variant}", 0) for variant in VARIANTS]
    for series, (name, buffer) in [*product(SERIES, cells), *product([TUNED], interleaved)]:
        threads = ROWS[name].threads if buffer else 1
        case = Buffered(
            series=series, mode=name, processes=threads, size_bytes=size, buffer_bytes=buffer
        )
        yield Trial(case, repeats, partial(bench.time, case), warm_up=lab.quick)


class _Bench:
    """One message and one output for every case, so that no sample pays for fresh memory."""

    def __init__(self, lab: Lab, size: int) -> None:
        self._lab, self._size = lab, size
        self._wanted: dict[Row, int] = {}

    @cached_property
    def _out(self) -> NDArray[np.uint64]:
        return np.empty(self._size // 8, np.uint64)

    def time(self, case: Buffered) -> Timing:
        row, draw = ROWS[case.mode], self._lab.random("keys").randbytes
        key, state = draw(row.key_bytes), draw(row.state_bytes)
        buffers = self._lab.message(self._size), self._out.data.cast("B")
        kernel = Kernel(row.plain_kernel, "aes", key)
        if row not in self._wanted:
            kernel.run(state, *buffers)
            self._wanted[row] = int(self._out.sum())
        if case.buffer_bytes:
            kernel = Kernel(row.kernel, "aes", key, None if case.series == TUNED else case.series)
            state += case.buffer_bytes.to_bytes(8, "little")
        self._out.fill(0)
        backend = _native.resolve("aes", kernel.backend)
        timing = self._lab.time_locally(
            partial(kernel.run, state, *buffers), backend, case.processes
        )
        if int(self._out.sum()) != self._wanted[row]:  # A hash would take longer than the job.
            raise wrong_bytes(case, timing)
        return timing

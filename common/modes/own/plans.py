"""A whole message in a traced mode: its chains, its last block and its tag.

The chains take all but the last block, which holds the padding or is short, and is done here.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from ..._native import same_secret
from ...errors import AuthenticationError
from ...ranges import Data
from ..base import Chains, Job, Request, ceil_div, wrong_length
from ..padding import WholeBlocks, check_ciphertext, pad, unpad
from .seeking import kernel_for
from .trace import Trace, Traces


def layout(blocks: int, processes: int) -> tuple[int, int]:
    """As Counter Chain deals them: the blocks in each chain, and how many chains that leaves."""
    length = max(1, ceil_div(blocks, processes))
    return length, max(1, ceil_div(blocks, length))


class _Message:
    """One pass, in one direction."""

    def __init__(self, traces: Traces, step: Trace, request: Request, blocks: int) -> None:
        """The number of `blocks` matters only to a mode that has several chains."""
        self._traces, self._request, self._kernel = traces, request, kernel_for(step, request)
        length, self._count = layout(blocks, _processes(traces, request))
        self._stride = length * request.block if self._count > 1 else 0
        self._states = request.iv
        if traces.starts:
            self._states = traces.starts[self._count - 1].evaluate(request, request.iv)

    def run(self, job: Job, chunks: Iterator[Data], offset: int | None = 0) -> None:
        chains = Chains(self._kernel, self._states, chunks, offset, self._count, self._stride)
        job.run(chains)
        self._states = bytes(chains.last_states)

    def peek(self, step: Trace, data: bytes) -> tuple[bytes, bytes]:
        """The last chain's state after one more block, filled with zeros, and as much output."""
        block, state = self._request.block, self._states[-len(self._request.iv) :]
        result = step.evaluate(self._request, state + data.ljust(block, b"\0"))
        return result[:-block], result[-block:][: len(data)]

    def end_with(self, step: Trace, data: bytes) -> bytes:
        if not data:
            return b""
        state, output = self.peek(step, data)
        self._states = self._states[: -len(state)] + state
        return output

    def tag(self) -> bytes:
        if not self._traces.finishes:
            return b""
        finish = self._traces.finishes[self._count - 1]
        return finish.evaluate(self._request, self._request.iv + self._states)


def _processes(traces: Traces, request: Request) -> int:
    return request.processes if traces.starts else 1


def encrypt(traces: Traces, job: Job, request: Request) -> None:
    block, padded = request.block, request.pad and not traces.stream
    chunks, size = _input(job, block, whole=_processes(traces, request) > 1)
    length = size - size % block + block if padded else size
    job.reserve(length + block * bool(traces.finishes))
    message = _Message(traces, traces.encrypt, request, ceil_div(length, block))
    blocks = WholeBlocks(chunks, block, request.pad or traces.stream)
    message.run(job, iter(blocks))
    last = message.end_with(traces.encrypt, pad(blocks.rest, block) if padded else blocks.rest)
    job.write(blocks.size, last + message.tag())


def decrypt(traces: Traces, job: Job, request: Request) -> None:
    if not traces.finishes:
        chunks, size = _input(job, request.block, whole=_processes(traces, request) > 1)
        _decrypt(traces, job, request, chunks, size, tag=b"")
        return
    if len(data := job.spooled()) < request.block:
        raise wrong_length(f"the mode's tag has {request.block} bytes, and this is shorter")
    body, tag = data[: -request.block], bytes(data[-request.block :])
    if not job.staged:  # Nothing may go out before the tag has been checked.
        _decrypt(traces, job, request, [body], len(body), tag, writes=False)
    _decrypt(traces, job, request, [body], len(body), tag)


def _decrypt(
    traces: Traces,
    job: Job,
    request: Request,
    chunks: Iterable[Data],
    size: int,
    tag: bytes,
    writes: bool = True,
) -> None:
    block, padded = request.block, request.pad and not traces.stream
    message = _Message(traces, traces.decrypt, request, ceil_div(size, block))
    end, last = 0, b""

    def all_but_the_last_block() -> Iterator[Data]:
        nonlocal end, last
        for chunk, following in pairwise(chain(chunks, [None])):
            assert chunk is not None
            if not traces.stream:
                check_ciphertext(chunk, request)
            kept = len(chunk) - (block if padded and following is None else len(chunk) % block)
            end, last = end + kept, bytes(chunk[kept:])
            yield chunk[:kept]

    job.reserve(max(0, size - block * padded))
    message.run(job, all_but_the_last_block(), 0 if writes else None)
    if len(last) == block:
        rest = message.end_with(traces.decrypt, last)
    else:  # The sender's zeros were plaintext, so only encrypting reaches the sender's last state.
        rest = message.peek(traces.decrypt, last)[1]
        message.end_with(traces.encrypt, rest)
    if tag and not same_secret(message.tag(), tag):
        raise AuthenticationError(
            "the tag does not match",
            "check the key, the IV, --mode and --chains; otherwise it was cut short or damaged",
        )
    rest = unpad(rest, uses_iv=True, chained=bool(traces.starts)) if padded else rest
    if writes:
        job.reserve(end + len(rest))
        job.write(end, rest)


def _input(job: Job, block: int, whole: bool) -> tuple[Iterable[Data], int]:
    """Its chunks, and its size: 0 for a stream, unless it is needed `whole`."""
    if whole:
        return [data := job.spooled()], len(data)
    return job.chunks(block), job.size or 0

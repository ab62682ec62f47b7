"""Tweakable parallel OFB (Damjanović and Simić): two keystreams, from two independent chains."""

from collections.abc import Iterator
from functools import partial

from ..errors import CounterchainError
from ..formats.keys import same_secret
from .base import Job, Lanes, Mode, Request, Setting, Step, ceil_div

BLOCK = HALF_KEY = 16

BUFFER_SIZE = Setting(
    "buffer_size",
    "Run the chains of xex-ofb and xe-ofb on two threads that meet every N bytes.",
    range((4 << 20) + 1),
    0,
)


def _first_state(request: Request, secondary_key: bytes) -> bytes:
    """A chain's tweak and its feedback both start as the IV under its secondary key."""
    return 2 * request.kernel("ecb-encrypt", secondary_key).apply(b"", request.iv)


def crypt(variant: str, job: Job, request: Request) -> None:
    k1, k2 = request.key[:HALF_KEY], request.key[HALF_KEY:]
    if same_secret(k1, k2):
        raise CounterchainError(
            "the key's two halves are equal, so the two keystreams would cancel "
            "and the output would be the plaintext",
            "use 32 random bytes, as `counterchain keygen` makes",
        )
    one, two = _first_state(request, k2), _first_state(request, k1)

    if buffer := ceil_div(request.settings[BUFFER_SIZE.name], BLOCK) * BLOCK:
        states = one + two + buffer.to_bytes(8, "little")
        _one_lane(job, Lanes(request.kernel(f"{variant}-ofb-threads"), states), buffer)
    elif job.remote and job.shares(job.piece_bytes) > 1:
        first = Lanes(request.kernel(f"{variant}-chain", k1), one, affinity=0)
        second = Lanes(request.kernel(f"{variant}-chain", k2), two, affinity=1)
        job.transform(_relay(job, first, second))
    else:
        _one_lane(job, Lanes(request.kernel(f"{variant}-ofb"), one + two), BLOCK)


def _one_lane(job: Job, lane: Lanes, unit: int) -> None:
    job.transform(piece.step(lane) for piece in job.pieces(unit, spread=False))


def _relay(job: Job, first: Lanes, second: Lanes) -> Iterator[Step]:
    """The second chain adds its stream to each piece while the first is on the next one.

    That moves no more bytes than merging two streams here would, and leaves nothing to compute.
    """
    offset = 0
    steps = (Step(first, (piece.data,), ()) for piece in job.pieces(BLOCK, spread=True))
    for _, outcome in job.run(steps):
        assert outcome.output is not None
        job.watcher.assisted(len(outcome.output), outcome)
        yield Step(second, (outcome.output,), (offset,))
        offset += len(outcome.output)


def _mode(variant: str) -> Mode:
    plan = partial(crypt, variant)
    return Mode(f"{variant}-ofb", plan, plan, {"aes": (2 * HALF_KEY,)}, settings=(BUFFER_SIZE,))


XEX_OFB, XE_OFB = _mode("xex"), _mode("xe")

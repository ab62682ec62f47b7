"""Tweakable parallel OFB (Damjanović and Simić): two keystreams, from two independent chains."""

from functools import partial

from .._native import same_secret
from ..errors import CounterchainError
from .base import Chains, Job, Mode, Request, Setting, ceil_div

BLOCK = HALF_KEY = 16

BUFFER_SIZE = Setting(
    "buffer_size",
    "Run the chains of xex-ofb and xe-ofb on two threads that meet every N bytes.",
    range((4 << 20) + 1),
    0,
)


def _first_state(request: Request, secondary_key: bytes) -> bytes:
    """A chain's tweak and its feedback both start as the IV under its secondary key."""
    return 2 * request.kernel("ecb-encrypt", key=secondary_key).apply(b"", request.iv)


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
        kernel = request.kernel(f"{variant}-ofb-threads", unit=buffer)
        job.run(Chains(kernel, one + two + buffer.to_bytes(8, "little"), job.chunks(buffer)))
        return

    # The second chain adds its stream to what the first put out. That moves no more bytes than
    # merging two streams would, and leaves nothing to compute afterwards.
    chunks = job.chunks(BLOCK)
    first = Chains(request.kernel(f"{variant}-chain", key=k1), one, chunks, offset=None)
    both = Chains(request.kernel(f"{variant}-ofb"), one + two, chunks)
    job.run(Chains(request.kernel(f"{variant}-chain", key=k2), two, first, fused=both))


def _mode(variant: str) -> Mode:
    plan = partial(crypt, variant)
    summary = f"Tweakable OFB: the sum of two keystreams, each from an {variant.upper()} chain."
    return Mode(
        f"{variant}-ofb", plan, plan, summary, {"aes": (2 * HALF_KEY,)}, settings=(BUFFER_SIZE,)
    )


XEX_OFB, XE_OFB = _mode("xex"), _mode("xe")

"""Measures what Table 1 of the Counter Chain paper says of a mode."""

from dataclasses import dataclass

from ....common.modes.base import BLOCK_BYTES
from ....common.modes.own.trace import Traces
from ..blocks import differing, flipped, split
from .calls import Call
from .counting import Count, count_blocks
from .specimen import Specimen

BLOCKS = 1000
"""The message of the paper's worked example, padding included."""
FLIPS = 100
_DAMAGED_BLOCK = 100


@dataclass(frozen=True)
class Properties:
    """How one mode behaves on `BLOCKS` blocks in two chains. None where that cannot be measured.

    The Counter Chain experiment saves these fields, as `properties.json`.
    """

    chained: int
    """Later ciphertext blocks that change with one bit of plaintext."""
    spread: int | None
    """Other plaintext blocks that one wrong bit of ciphertext damages."""
    flips_accepted: int | None
    runs_over_des: bool
    on_two: Count | None
    on_eight: Count | None


def measure(specimen: Specimen) -> Properties:
    # Padding refuses some damage, and would pass for a tag. So leave it out where possible.
    setup = specimen.setup(2, no_pad=specimen.padding_optional)
    whole = specimen.random.randbytes(BLOCKS * specimen.block)
    message = whole if specimen.whole_blocks_only else whole[:-1]
    call = specimen.encrypt(setup, whole if setup.no_pad else message)
    changed = specimen.encrypt(setup, flipped(call.input, 0))
    chained = differing(specimen.body(call), specimen.body(changed), specimen.block)
    decrypts = specimen.undoes(call)
    return Properties(
        chained=sum(at > 0 for at in chained),
        spread=_spread(specimen, call) if decrypts else None,
        flips_accepted=_flips_accepted(specimen, call) if decrypts else None,
        runs_over_des=_runs_over_des(specimen),
        on_two=_count(specimen, message, 2),
        on_eight=_count(specimen, message, 8),
    )


def _spread(specimen: Specimen, call: Call) -> int | None:
    if (garbled := _decrypted_with_damage(specimen, call)) is None:
        return None
    return sum(at != _DAMAGED_BLOCK for at in differing(call.input, garbled, specimen.block))


def _decrypted_with_damage(specimen: Specimen, call: Call) -> bytes | None:
    """What decryption computes, even where a tag keeps it from being released."""
    offset = _DAMAGED_BLOCK * specimen.block
    damaged = flipped(call.output, 8 * (specimen.head + offset))
    if not (back := specimen.call("decrypt", call.setup, damaged)).refusal:
        return back.output
    body = flipped(specimen.body(call), 8 * offset)
    guess = specimen.encrypt(call.setup, flipped(call.input, 8 * offset))
    if specimen.body(guess) == body:  # As under a keystream.
        return guess.input
    if traces := specimen.mode.traces:
        size = specimen.chain_blocks(call) * specimen.block
        size = min(size, len(body) - len(body) % specimen.block)
        return _first_chain(specimen, traces, call, body[:size]) + call.input[size:]
    return None


def _first_chain(specimen: Specimen, traces: Traces, call: Call, ciphertext: bytes) -> bytes:
    request, state = specimen.first_state(call.setup)
    plaintext = b""
    for block in split(ciphertext, specimen.block):
        step = traces.decrypt.evaluate(request, state + block)
        state, plaintext = step[: len(state)], plaintext + step[len(state) :]
    return plaintext


def _flips_accepted(specimen: Specimen, call: Call) -> int:
    bits = specimen.random.sample(range(8 * len(call.output)), FLIPS)
    damaged = (flipped(call.output, bit) for bit in bits)
    return sum(not specimen.call("decrypt", call.setup, it).refusal for it in damaged)


def _runs_over_des(specimen: Specimen) -> bool:
    if "des" not in specimen.mode.keys:
        return False
    des = Specimen(specimen.api, specimen.mode, "des", specimen.random)
    call = des.call("encrypt", des.setup(2), des.random.randbytes(8 * des.block))
    return not call.refusal and des.undoes(call)


def _count(specimen: Specimen, message: bytes, processors: int) -> Count | None:
    if specimen.cipher not in BLOCK_BYTES:
        return None
    return count_blocks(message, processors, **specimen.options(specimen.setup(processors)))

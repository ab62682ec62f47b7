"""Measures what Table 1 of the Counter Chain paper says of a mode."""

from dataclasses import dataclass

from ....common.modes.base import BLOCK_BYTES
from ....common.modes.own.trace import Traces
from ..blocks import differing, flipped, split
from .calls import Call
from .counting import Count, count_blocks
from .subject import Subject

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


def measure(subject: Subject) -> Properties:
    # Padding refuses some damage, and would pass for a tag. So leave it out where possible.
    setup = subject.setup(2, no_pad=subject.padding_optional)
    whole = subject.random.randbytes(BLOCKS * subject.block)
    message = whole if subject.whole_blocks_only else whole[:-1]
    call = subject.encrypt(setup, whole if setup.no_pad else message)
    changed = subject.encrypt(setup, flipped(call.input, 0))
    chained = differing(subject.body(call), subject.body(changed), subject.block)
    decrypts = subject.undoes(call)
    return Properties(
        chained=sum(at > 0 for at in chained),
        spread=_spread(subject, call) if decrypts else None,
        flips_accepted=_flips_accepted(subject, call) if decrypts else None,
        runs_over_des=_runs_over_des(subject),
        on_two=_count(subject, message, 2),
        on_eight=_count(subject, message, 8),
    )


def _spread(subject: Subject, call: Call) -> int | None:
    if (garbled := _decrypted_with_damage(subject, call)) is None:
        return None
    return sum(at != _DAMAGED_BLOCK for at in differing(call.input, garbled, subject.block))


def _decrypted_with_damage(subject: Subject, call: Call) -> bytes | None:
    """What decryption computes, even where a tag keeps it from being released."""
    offset = _DAMAGED_BLOCK * subject.block
    damaged = flipped(call.output, 8 * (subject.head + offset))
    if not (back := subject.call("decrypt", call.setup, damaged)).refusal:
        return back.output
    body = flipped(subject.body(call), 8 * offset)
    guess = subject.encrypt(call.setup, flipped(call.input, 8 * offset))
    if subject.body(guess) == body:  # As under a keystream.
        return guess.input
    if traces := subject.mode.traces:
        size = subject.chain_blocks(call) * subject.block
        size = min(size, len(body) - len(body) % subject.block)
        return _first_chain(subject, traces, call, body[:size]) + call.input[size:]
    return None


def _first_chain(subject: Subject, traces: Traces, call: Call, ciphertext: bytes) -> bytes:
    request, state = subject.first_state(call.setup)
    plaintext = b""
    for block in split(ciphertext, subject.block):
        step = traces.decrypt.evaluate(request, state + block)
        state, plaintext = step[: len(state)], plaintext + step[len(state) :]
    return plaintext


def _flips_accepted(subject: Subject, call: Call) -> int:
    bits = subject.random.sample(range(8 * len(call.output)), FLIPS)
    damaged = (flipped(call.output, bit) for bit in bits)
    return sum(not subject.call("decrypt", call.setup, it).refusal for it in damaged)


def _runs_over_des(subject: Subject) -> bool:
    if "des" not in subject.mode.keys:
        return False
    des = Subject(subject.api, subject.mode, "des", subject.random)
    call = des.call("encrypt", des.setup(2), des.random.randbytes(8 * des.block))
    return not call.refusal and des.undoes(call)


def _count(subject: Subject, message: bytes, processors: int) -> Count | None:
    if subject.cipher not in BLOCK_BYTES:
        return None
    return count_blocks(message, processors, **subject.options(subject.setup(processors)))

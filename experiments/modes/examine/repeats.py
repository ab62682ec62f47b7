"""Attacks that look for a message's patterns in its ciphertext.

Each message is encrypted under two keys, with one IV. Where the XOR of two ciphertext blocks is the
same under both, the cipher has cancelled out of it, and anyone can compute it from a guess at the
plaintext. That finds equal blocks, and also those that a public mask, such as a counter, hides.
A mask that doubles the ciphertext before it does depend on the key, so it is taken off instead.
"""

from collections.abc import Callable, Iterator

from ....common.modes.base import MAX_PROCESSES
from ...words import counted
from ..blocks import flipped, split, xor
from .calls import Call, Excerpt, NotTried, Witness
from .masks import doublings
from .subject import Subject

_SHORT = (2, 5, 41)
"""Blocks in a chain. Odd lengths let neighbouring chains begin with different blocks."""
_LONG = (1 << 16) + 64
"""Enough for a counter of 16 bits to come round."""

_Pairs = Callable[[list[bytes], int], tuple[int, int] | None]
"""Finds two equal values, given how many each chain has."""


def equal_blocks(subject: Subject) -> Witness | None:
    """Within a chain, at any distance."""
    counts = (1, MAX_PROCESSES) if subject.has_chains else (1,)
    shapes = [(chains, blocks) for blocks in _SHORT for chains in counts]
    return _search(subject, [*shapes, (1, _LONG)], _within_a_chain)


def colliding_chains(subject: Subject) -> Witness | None:
    """Between chains that start alike, or of which one runs into another."""
    if not subject.has_chains:
        raise NotTried("the number of chains changes nothing")
    shapes = [(chains, blocks) for blocks in _SHORT for chains in (2, MAX_PROCESSES)]
    return _search(subject, [*shapes, (2, _LONG)], _across_chains)


def any_repeat(subject: Subject) -> Witness | None:
    return equal_blocks(subject) or (colliding_chains(subject) if subject.has_chains else None)


def similar_blocks(subject: Subject) -> Witness | None:
    """Blocks that differ in their last bit, which a counter in the state can cancel."""
    block = subject.random.randbytes(subject.block)
    pattern = block + flipped(block, -8)
    for chains in (1, 3, MAX_PROCESSES) if subject.has_chains else (1,):
        message = _repeated(subject, pattern, 5 * chains)
        call = subject.encrypt(subject.setup(chains), message)
        blocks, again = subject.body_blocks(call), _again(subject, call)
        seen: dict[tuple[bytes, bytes], int] = {}
        for j, both in enumerate(zip(blocks, subject.body_blocks(again), strict=False)):
            i = seen.setdefault(both, j)
            if (j - i) % 2 and _follows_plaintext(subject, call, j):
                sentence = (
                    f"{_places(subject, call, i, j)} differ in one bit, as counters do, and "
                    "their ciphertexts are equal."
                )
                excerpts = [subject.plaintext(call, i), subject.plaintext(call, j)]
                excerpts += [subject.ciphertext(call, i), subject.ciphertext(call, j)]
                return Witness(sentence, [call], excerpts)
    return None


def _search(subject: Subject, shapes: list[tuple[int, int]], pairs: _Pairs) -> Witness | None:
    for chains, blocks in shapes:
        for pattern in _patterns(subject, few=blocks == _LONG):
            message = _repeated(subject, pattern, chains * blocks)
            call = subject.encrypt(subject.setup(chains), message)
            again, period = _again(subject, call), len(pattern) // subject.block
            values = split(xor(subject.body(call), subject.body(again)), subject.block)
            if len(set(values)) == len(values):
                continue
            values = [value + bytes([at % period]) for at, value in enumerate(values)]
            pair = pairs(values, subject.chain_blocks(call))
            if pair and _follows_plaintext(subject, call, pair[1]):
                return _witness(subject, call, again, *pair)
    return _under_a_mask(subject, shapes[0][0], pairs)


def _under_a_mask(subject: Subject, chains: int, pairs: _Pairs) -> Witness | None:
    pattern = subject.random.randbytes(subject.block)
    call = subject.encrypt(subject.setup(chains), _repeated(subject, pattern, 5 * chains))
    other = subject.encrypt(call.setup, subject.random.randbytes(len(call.input)))
    for mask in doublings():
        values, unequal = (mask.removed(subject.body_blocks(it)) for it in (call, other))
        values[0] = b""  # No block comes before it.
        if not (pair := pairs(values, subject.chain_blocks(call))):
            continue
        i, j = pair
        if unequal[i] != unequal[j]:
            sentence = (
                f"{_places(subject, call, i, j)} are equal, and so are their ciphertexts once "
                f"each is XORed with the one before it, {mask.words}."
            )
            shown = [subject.ciphertext(call, at) for at in sorted({i - 1, i, j - 1, j})]
            return Witness(sentence, [call], [_both(subject, call, i, j), *shown])
    return None


def _patterns(subject: Subject, few: bool) -> Iterator[bytes]:
    yield subject.random.randbytes(subject.block)
    if not few:
        yield bytes(subject.block)
        yield from (subject.random.randbytes(period * subject.block) for period in (2, 3))


def _repeated(subject: Subject, pattern: bytes, blocks: int) -> bytes:
    """A message that fills so many blocks, with its padding."""
    size = (blocks - subject.pads) * subject.block
    return (pattern * (size // len(pattern) + 1))[:size]


def _again(subject: Subject, call: Call) -> Call:
    return subject.encrypt(subject.rekeyed(call.setup), call.input)


def _within_a_chain(values: list[bytes], length: int) -> tuple[int, int] | None:
    seen: dict[tuple[int, bytes], int] = {}
    for j, value in enumerate(values):
        if (i := seen.setdefault((j // length, value), j)) != j:
            return i, j
    return None


def _across_chains(values: list[bytes], length: int) -> tuple[int, int] | None:
    seen: dict[bytes, int] = {}
    for j, value in enumerate(values):
        if (i := seen.setdefault(value, j)) // length != j // length:
            return i, j
    return None


def _follows_plaintext(subject: Subject, call: Call, index: int) -> bool:
    """A block that repeats whatever the message is says nothing of it."""
    other = subject.encrypt(call.setup, subject.random.randbytes(len(call.input)))
    return subject.ciphertext(other, index).data != subject.ciphertext(call, index).data


def _places(subject: Subject, call: Call, i: int, j: int) -> str:
    places = f"locks {i + 1:,} and {j + 1:,}"
    if call.setup.processes == 1:
        return "B" + places
    first, second = (at // subject.chain_blocks(call) + 1 for at in (i, j))
    where = f"chain {first}" if first == second else f"chains {first} and {second}"
    return f"With {counted(call.setup.processes, 'chain')}, b{places}, in {where},"


def _both(subject: Subject, call: Call, i: int, j: int) -> Excerpt:
    return subject.plaintext(call, i)._replace(label=f"plaintext {i + 1:,} and {j + 1:,}")


def _witness(subject: Subject, call: Call, again: Call, i: int, j: int) -> Witness:
    equal = f"{_places(subject, call, i, j)} are equal"
    both = _both(subject, call, i, j)
    shown = [subject.ciphertext(call, i), subject.ciphertext(call, j)]
    if shown[0].data == shown[1].data:
        return Witness(f"{equal}, and so are their ciphertexts.", [call], [both, *shown])
    shown += [subject.ciphertext(again, at, "another key's") for at in (i, j)]
    sentence = f"{equal}, and the XOR of their ciphertexts does not depend on the key."
    return Witness(sentence, [call, again], [both, *shown])

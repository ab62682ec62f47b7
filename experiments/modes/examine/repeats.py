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
from .specimen import Specimen

_SHORT = (2, 5, 41)
"""Blocks in a chain. Odd lengths let neighbouring chains begin with different blocks."""
_LONG = (1 << 16) + 64
"""Enough for a counter of 16 bits to come round."""

_Pairs = Callable[[list[bytes], int], tuple[int, int] | None]
"""Finds two equal values, given how many each chain has."""


def equal_blocks(specimen: Specimen) -> Witness | None:
    """Within a chain, at any distance."""
    counts = (1, MAX_PROCESSES) if specimen.has_chains else (1,)
    shapes = [(chains, blocks) for blocks in _SHORT for chains in counts]
    return _search(specimen, [*shapes, (1, _LONG)], _within_a_chain)


def colliding_chains(specimen: Specimen) -> Witness | None:
    """Between chains that start alike, or of which one runs into another."""
    if not specimen.has_chains:
        raise NotTried("the number of chains changes nothing")
    shapes = [(chains, blocks) for blocks in _SHORT for chains in (2, MAX_PROCESSES)]
    return _search(specimen, [*shapes, (2, _LONG)], _across_chains)


def any_repeat(specimen: Specimen) -> Witness | None:
    return equal_blocks(specimen) or (colliding_chains(specimen) if specimen.has_chains else None)


def similar_blocks(specimen: Specimen) -> Witness | None:
    """Blocks that differ in their last bit, which a counter in the state can cancel."""
    block = specimen.random.randbytes(specimen.block)
    pattern = block + flipped(block, -8)
    for chains in (1, 3, MAX_PROCESSES) if specimen.has_chains else (1,):
        message = _repeated(specimen, pattern, 5 * chains)
        call = specimen.encrypt(specimen.setup(chains), message)
        blocks, again = specimen.body_blocks(call), _again(specimen, call)
        seen: dict[tuple[bytes, bytes], int] = {}
        for j, both in enumerate(zip(blocks, specimen.body_blocks(again), strict=False)):
            i = seen.setdefault(both, j)
            if (j - i) % 2 and _follows_plaintext(specimen, call, j):
                sentence = (
                    f"{_places(specimen, call, i, j)} differ in one bit, as counters do, and "
                    "their ciphertexts are equal."
                )
                excerpts = [specimen.plaintext(call, i), specimen.plaintext(call, j)]
                excerpts += [specimen.ciphertext(call, i), specimen.ciphertext(call, j)]
                return Witness(sentence, [call], excerpts)
    return None


def _search(specimen: Specimen, shapes: list[tuple[int, int]], pairs: _Pairs) -> Witness | None:
    for chains, blocks in shapes:
        for pattern in _patterns(specimen, few=blocks == _LONG):
            message = _repeated(specimen, pattern, chains * blocks)
            call = specimen.encrypt(specimen.setup(chains), message)
            again, period = _again(specimen, call), len(pattern) // specimen.block
            values = split(xor(specimen.body(call), specimen.body(again)), specimen.block)
            if len(set(values)) == len(values):
                continue
            values = [value + bytes([at % period]) for at, value in enumerate(values)]
            pair = pairs(values, specimen.chain_blocks(call))
            if pair and _follows_plaintext(specimen, call, pair[1]):
                return _witness(specimen, call, again, *pair)
    return _under_a_mask(specimen, shapes[0][0], pairs)


def _under_a_mask(specimen: Specimen, chains: int, pairs: _Pairs) -> Witness | None:
    pattern = specimen.random.randbytes(specimen.block)
    call = specimen.encrypt(specimen.setup(chains), _repeated(specimen, pattern, 5 * chains))
    other = specimen.encrypt(call.setup, specimen.random.randbytes(len(call.input)))
    for mask in doublings():
        values, unequal = (mask.removed(specimen.body_blocks(it)) for it in (call, other))
        values[0] = b""  # No block comes before it.
        if not (pair := pairs(values, specimen.chain_blocks(call))):
            continue
        i, j = pair
        if unequal[i] != unequal[j]:
            sentence = (
                f"{_places(specimen, call, i, j)} are equal, and so are their ciphertexts once "
                f"each is XORed with the one before it, {mask.words}."
            )
            shown = [specimen.ciphertext(call, at) for at in sorted({i - 1, i, j - 1, j})]
            return Witness(sentence, [call], [_both(specimen, call, i, j), *shown])
    return None


def _patterns(specimen: Specimen, few: bool) -> Iterator[bytes]:
    yield specimen.random.randbytes(specimen.block)
    if not few:
        yield bytes(specimen.block)
        yield from (specimen.random.randbytes(period * specimen.block) for period in (2, 3))


def _repeated(specimen: Specimen, pattern: bytes, blocks: int) -> bytes:
    """A message that fills so many blocks, with its padding."""
    size = (blocks - specimen.pads) * specimen.block
    return (pattern * (size // len(pattern) + 1))[:size]


def _again(specimen: Specimen, call: Call) -> Call:
    return specimen.encrypt(specimen.rekeyed(call.setup), call.input)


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


def _follows_plaintext(specimen: Specimen, call: Call, index: int) -> bool:
    """A block that repeats whatever the message is says nothing of it."""
    other = specimen.encrypt(call.setup, specimen.random.randbytes(len(call.input)))
    return specimen.ciphertext(other, index).data != specimen.ciphertext(call, index).data


def _places(specimen: Specimen, call: Call, i: int, j: int) -> str:
    places = f"locks {i + 1:,} and {j + 1:,}"
    if call.setup.processes == 1:
        return "B" + places
    first, second = (at // specimen.chain_blocks(call) + 1 for at in (i, j))
    where = f"chain {first}" if first == second else f"chains {first} and {second}"
    return f"With {counted(call.setup.processes, 'chain')}, b{places}, in {where},"


def _both(specimen: Specimen, call: Call, i: int, j: int) -> Excerpt:
    return specimen.plaintext(call, i)._replace(label=f"plaintext {i + 1:,} and {j + 1:,}")


def _witness(specimen: Specimen, call: Call, again: Call, i: int, j: int) -> Witness:
    equal = f"{_places(specimen, call, i, j)} are equal"
    both = _both(specimen, call, i, j)
    shown = [specimen.ciphertext(call, i), specimen.ciphertext(call, j)]
    if shown[0].data == shown[1].data:
        return Witness(f"{equal}, and so are their ciphertexts.", [call], [both, *shown])
    shown += [specimen.ciphertext(again, at, "another key's") for at in (i, j)]
    sentence = f"{equal}, and the XOR of their ciphertexts does not depend on the key."
    return Witness(sentence, [call, again], [both, *shown])

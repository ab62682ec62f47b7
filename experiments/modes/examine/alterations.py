"""Ways to alter a ciphertext without the key."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..blocks import flipped


class Target(NamedTuple):
    """A ciphertext, taken apart."""

    blocks: list[bytes]
    tag: bytes
    chain_blocks: int
    donor: list[bytes]
    """The blocks of another message, under the same key and another IV."""


class Alteration(NamedTuple):
    description: str
    """As in "with a bit flipped"."""
    blocks: list[bytes]
    tag: bytes
    at: int
    """The first block that differs, from 0."""


Family = Callable[[Target], Iterator[Alteration]]


def flips(target: Target) -> Iterator[Alteration]:
    """One bit; then the same bit twice, or in the tag too, which a checksum misses."""
    blocks, tag = target.blocks, target.tag

    def flipped_in(*places: int) -> list[bytes]:
        return [flipped(it, 0) if at in places else it for at, it in enumerate(blocks)]

    for at in range(len(blocks)):
        yield Alteration(f"a bit flipped in block {at + 1}", flipped_in(at), tag, at)
    for at in range(1, len(blocks)):
        yield Alteration(
            f"the same bit flipped in blocks 1 and {at + 1}", flipped_in(0, at), tag, 0
        )
    for at in range(len(blocks)) if tag else ():
        description = f"the same bit flipped in block {at + 1} and the tag"
        yield Alteration(description, flipped_in(at), flipped(tag, 0), at)


def swaps(target: Target) -> Iterator[Alteration]:
    """Two neighbouring blocks, pairs of blocks, or whole chains."""
    blocks = target.blocks
    for size in dict.fromkeys((1, 2, target.chain_blocks)):
        for at in range(len(blocks) - 2 * size + 1):
            middle, end = at + size, at + 2 * size
            swapped = blocks[:at] + blocks[middle:end] + blocks[at:middle] + blocks[end:]
            description = f"{_span(at, size)} swapped with {_span(middle, size)}"
            yield Alteration(description, swapped, target.tag, at)


def splices(target: Target) -> Iterator[Alteration]:
    blocks = target.blocks
    for size in (1, 2):
        for at in range(len(blocks) - size + 1):
            spliced = blocks[:at] + target.donor[at : at + size] + blocks[at + size :]
            description = f"{_span(at, size)} taken from another message"
            yield Alteration(description, spliced, target.tag, at)


def cuts(target: Target) -> Iterator[Alteration]:
    """The end, one block, or the last byte. A tag may be no more than the last block again."""
    blocks, tag = target.blocks, target.tag
    for kept in range(1, len(blocks)):
        description = f"everything after block {kept} cut off"
        yield Alteration(description + " but the tag" * bool(tag), blocks[:kept], tag, kept)
        if tag:
            description += ", and that block repeated as the tag"
            yield Alteration(description, blocks[:kept], blocks[kept - 1], kept)
    for at in range(len(blocks) - 1):
        yield Alteration(f"block {at + 1} deleted", blocks[:at] + blocks[at + 1 :], tag, at)
    description = "the last byte before the tag cut off" if tag else "the last byte cut off"
    yield Alteration(description, [*blocks[:-1], blocks[-1][:-1]], tag, len(blocks) - 1)


def _span(at: int, size: int) -> str:
    return f"block {at + 1}" if size == 1 else f"blocks {at + 1}–{at + size}"

"""Public masks that a mode can make from the ciphertext block before, by doubling it."""

from collections.abc import Iterator
from typing import NamedTuple

from ....common.modes.base import BLOCK_BYTES, Request
from ....common.modes.own.trace import Operation, Trace
from ..blocks import xor


class Mask(NamedTuple):
    words: str
    trace: Trace

    def removed(self, blocks: list[bytes]) -> list[bytes]:
        """Each block XORed with the mask from the one before. The first stays as it is."""
        size = len(blocks[0])
        cipher = next(name for name, block in BLOCK_BYTES.items() if block == size)
        request = Request(cipher, bytes(range(size)), b"")  # A mask never uses the key.
        masks = (self.trace.evaluate(request, it) for it in blocks[:-1])
        return [blocks[0], *map(xor, blocks[1:], masks)]


def doublings() -> Iterator[Mask]:
    for times, words in enumerate(("doubled", "doubled twice", "doubled three times"), 1):
        doubles = tuple(Operation("double", (value,)) for value in range(times))
        yield Mask(words, Trace(1, doubles, (times,)))
        with_itself = (*doubles, Operation("xor", (0, times)))
        yield Mask(f"both as it is and {words}", Trace(1, with_itself, (times + 1,)))

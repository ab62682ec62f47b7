"""What one flipped bit of a ciphertext does to its decryption."""

from typing import NamedTuple

from ...words import counted
from ..blocks import xor
from .example import BLOCK, Example

_BIT = 0x80
_BEFORE, _AFTER = 1, 3
"""The blocks around the flipped one that are shown byte by byte."""


class Damage(NamedTuple):
    block: int
    """Where the bit is, from 1."""
    refused: bool
    verdict: str
    plain: bytes | None
    """What came out, if need be with the padding unchecked."""
    extent: str = ""
    nearby: tuple[tuple[int, bytes], ...] = ()
    """Some blocks' numbers, and their differences from the plaintext."""


def flip(example: Example, plain: bytes, ciphertext: bytes, offset: int) -> Damage:
    """Flip a bit in the ciphertext of the byte at `offset`."""
    damaged, block, tag = bytearray(ciphertext), offset // BLOCK + 1, example.twin.tag
    damaged[example.head + offset] ^= _BIT
    opened = example.decrypt(bytes(damaged))
    if refused := opened is None:
        if not (example.traces.stream or example.mode.always_pads):
            opened = example.decrypt(bytes(damaged), no_pad=True)
        if opened is None:
            verdict = f"Decryption refuses the message: the {tag} no longer matches."
            return Damage(block, True, f"{verdict} That is one bit, and not a proof.", None)
        verdict = (
            "Decryption refuses the message, but only because the damage reaches its padding. "
            "This is what it holds, with that check left out."
        )
    elif example.traces.finishes:
        verdict = f"The {tag} misses it: decryption accepts the changed message."
    else:
        verdict = "Nothing checks the message, so decryption accepts it."

    difference = xor(plain, opened)
    blocks = {n: difference[(n - 1) * BLOCK : n * BLOCK] for n in range(1, len(plain) // BLOCK + 1)}
    nearby = tuple((n, blocks[n]) for n in range(block - _BEFORE, block + _AFTER + 1))
    return Damage(block, refused, verdict, opened, _extent(blocks), nearby)


def _extent(differences: dict[int, bytes]) -> str:
    bits = {n: int.from_bytes(it).bit_count() for n, it in differences.items() if any(it)}
    if not bits:
        return "No bit of the picture changes."
    if len(bits) > _AFTER:
        return f"{len(bits):,} blocks change, from P{min(bits)} to P{max(bits)}."
    each = (f"{counted(count, 'bit')} in P{n}" for n, count in bits.items())
    return f"It changes {' and '.join(each)}, and nothing else."

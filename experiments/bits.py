"""Tampering, for the experiments on what a mode lets through."""


def flipped(data: bytes, bit: int) -> bytes:
    """A copy with one bit changed, counting from the lowest of the first byte."""
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)

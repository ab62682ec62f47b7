"""Operations on a message's bits and blocks."""


def xor(a: bytes, b: bytes) -> bytes:
    """As long as the shorter."""
    size = min(len(a), len(b))
    return (int.from_bytes(a[:size]) ^ int.from_bytes(b[:size])).to_bytes(size)


def split(data: bytes, block: int) -> list[bytes]:
    return [data[at : at + block] for at in range(0, len(data), block)]


def differing(a: bytes, b: bytes, block: int) -> list[int]:
    """The blocks, from 0, that differ or that only one of them has."""
    places = range(0, max(len(a), len(b)), block)
    return [at // block for at in places if a[at : at + block] != b[at : at + block]]


def flipped(data: bytes, bit: int) -> bytes:
    """A copy with one bit changed, counting from the lowest of the first byte."""
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)

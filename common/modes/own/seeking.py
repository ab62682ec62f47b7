"""Starts a traced chain in its middle, so that threads and workers can share it.

That is possible where each part of the state is a counter, is doubled at each block, is a sum that
only the tag reads, or follows from those and the last few blocks of input.
"""

from functools import cache, lru_cache
from typing import NamedTuple

from ...kernels import Kernel
from ...ranges import Data
from ..base import Request
from .trace import Trace

_POLYNOMIALS = {16: 1 << 128 | 0x87, 8: 1 << 64 | 0x1B}


class _Increment(NamedTuple):
    """What a step does to a part of the state, whatever the input. One of the two is 0."""

    added: int
    doublings: int

    def after(self, steps: int, part: bytes) -> bytes:
        size = len(part)
        number = (int.from_bytes(part) + steps * self.added) % (1 << 8 * size)
        return _doubled(number, steps * self.doublings, _POLYNOMIALS[size]).to_bytes(size)


class _Parts(NamedTuple):
    increments: dict[int, _Increment]
    sums: list[int]
    history: int
    """The other parts follow from this many blocks of input."""


def kernel_for(step: Trace, request: Request) -> Kernel:
    kernel, block = request.kernel(step.text), request.block
    if (parts := _classify(step)) is None:
        return kernel
    summed = b"".join(bytes([255 * (it in parts.sums)]) * block for it in range(step.inputs - 1))

    def seek(first: bytes, data: Data, offset: int) -> bytes:
        start = max(0, offset - parts.history * block)
        blocks = [first[at : at + block] for at in range(0, len(first), block)]
        for part, increment in parts.increments.items():
            blocks[part] = increment.after(start // block, blocks[part])
        state = b"".join(blocks)
        if start < offset:
            state = kernel.run(state, bytes(data[start:offset]), None)
        return bytes(byte & ~mask for byte, mask in zip(state, summed, strict=True))

    return kernel._replace(seek=seek, summed=summed if parts.sums else b"")


@lru_cache(64)
def _classify(step: Trace) -> _Parts | None:
    increments, sums, history = {}, [], 0
    for part in range(step.inputs - 1):
        if part not in step.cyclic:
            history += 1
        elif increment := _increment(step, part):
            increments[part] = increment
        elif _is_sum(step, part):
            sums.append(part)
        else:
            return None
    return _Parts(increments, sums, history)


def _increment(step: Trace, part: int) -> _Increment | None:
    value, added, doublings = step.outputs[part], 0, 0
    while (operation := step.operation(value)) and operation.name in ("add", "double"):
        (value,), added = operation.operands, added + operation.amount
        doublings += operation.name == "double"
    return _Increment(added, doublings) if value == part and not (added and doublings) else None


def _is_sum(step: Trace, part: int) -> bool:
    """Whether a step only XORs something onto it, and nothing else reads it."""
    if part in step.sources(step.outputs[:part] + step.outputs[part + 1 :]):
        return False
    value = step.outputs[part]
    while (operation := step.operation(value)) and operation.name == "xor":
        holding = [it for it in operation.operands if part in step.sources([it])]
        if len(holding) != 1:
            return False
        (value,) = holding
    return value == part


def _doubled(number: int, times: int, polynomial: int) -> int:
    """By powers of x, since `times` may be billions."""
    for bit in range(times.bit_length()):
        if times >> bit & 1:
            number = _product(_x_squared(bit, polynomial), number, polynomial)
    return number


@cache
def _x_squared(times: int, polynomial: int) -> int:
    if not times:
        return 2
    root = _x_squared(times - 1, polynomial)
    return _product(root, root, polynomial)


def _product(public: int, other: int, polynomial: int) -> int:
    product, top = 0, polynomial.bit_length() - 1
    while public:
        product ^= other * (public & 1)
        other, public = other << 1, public >> 1
        other ^= polynomial * (other >> top)
    return product

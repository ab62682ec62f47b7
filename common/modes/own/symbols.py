"""The blocks and the cipher that a user's functions are given. They record what is done to them."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, SupportsIndex

from ...errors import CounterchainError
from .trace import Name, Operation, Trace

_MOST_RECORDED = 1 << 16
"""Far past any limit on a trace, so that only an endless loop meets it."""
_OPERATIONS = "a block has `^` with a block, `+` with an integer, and `.double()`"


class Recorder:
    def __init__(self, inputs: int) -> None:
        self.cipher = Cipher(self)
        self.inputs = [Block(self, value) for value in range(inputs)]
        self._made: dict[Operation, Block] = {}
        self._recorded = 0

    def record(self, name: Name, *operands: object, amount: int = 0) -> "Block":
        """The result. An operation that is asked for twice is done once."""
        self._recorded += 1
        if self._recorded > _MOST_RECORDED:
            raise CounterchainError(
                f"it did over {_MOST_RECORDED:,} operations", "look for a loop that never ends"
            )
        operation = Operation(name, tuple(sorted(map(self.value_of, operands))), amount)
        return self._made.setdefault(operation, Block(self, len(self.inputs) + len(self._made)))

    def value_of(self, block: object) -> int:
        if not isinstance(block, Block):
            raise CounterchainError(f"a block is needed here, not {describe(block)}", _fix(block))
        recorder, value = block._place
        if recorder is not self:
            raise CounterchainError(
                "this block was kept from another call", "carry it in the state: see state_blocks"
            )
        return value

    def trace(self, outputs: Sequence[int]) -> Trace:
        return Trace(len(self.inputs), tuple(self._made), ()).only(outputs)


def describe(thing: object) -> str:
    """By its kind alone: its value may be a secret."""
    if isinstance(thing, tuple | list):
        return f"a {type(thing).__name__} of {len(thing)}"
    if isinstance(thing, Block):
        return "a single block"
    return "None" if thing is None else f"a value of type {type(thing).__name__}"


def _fix(not_a_block: object) -> str:
    if not_a_block is None:
        return "is a `return` missing?"
    if callable(not_a_block):
        return "call it, as in block.double()"
    if isinstance(not_a_block, tuple | list):
        return "pick one of its blocks"
    return "make it from the function's arguments; the constant n is (block ^ block) + n"


def _unknown(operation: str, hint: str = _OPERATIONS) -> Callable[..., NoReturn]:
    def refuse(*_: object) -> NoReturn:
        raise CounterchainError(f"there is no operation {operation}", hint)

    return refuse


def _looks_inside(*_: object) -> NoReturn:
    raise CounterchainError(
        "a mode cannot branch on a block's value, or read it",
        f"its functions run once, before there is any data; {_OPERATIONS}",
    )


class Block:
    """Stands for any block of the cipher."""

    __slots__ = ("_place",)

    def __init__(self, recorder: Recorder, value: int) -> None:
        self._place = recorder, value

    def __repr__(self) -> str:
        return f"<block {self._place[1]}>"

    def __deepcopy__(self, _: object) -> "Block":
        return self

    def __xor__(self, other: "Block") -> "Block":
        return self._place[0].record("xor", self, other)

    def __add__(self, amount: SupportsIndex) -> "Block":
        """As a big-endian number, which wraps."""
        if isinstance(amount, Block):
            _unknown("`+` between two blocks")()
        if not isinstance(amount, SupportsIndex):
            _unknown(f"`+` between a block and {describe(amount)}")()
        return self._place[0].record("add", self, amount=operator.index(amount) % (1 << 128))

    def double(self) -> "Block":
        """Multiply by x, as CMAC does."""
        return self._place[0].record("double", self)

    __rxor__, __radd__ = __xor__, __add__
    __sub__ = __rsub__ = _unknown("`-` on a block", "add a negative integer: block + -1")
    __mul__ = __rmul__ = _unknown("`*` on a block")
    __and__ = __rand__ = _unknown("`&` on a block")
    __or__ = __ror__ = _unknown("`|` on a block")
    __lshift__ = __rshift__ = _unknown("that shifts a block")
    __mod__ = __floordiv__ = __truediv__ = _unknown("that divides a block")
    __pow__ = _unknown("`**` on a block", "XOR is `^`")
    __invert__ = __neg__ = _unknown("that negates a block")
    __len__ = _unknown("`len` on a block", "a mode is written once, for blocks of any size")
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _looks_inside
    __bool__ = __index__ = __bytes__ = __getitem__ = _looks_inside
    __iter__ = _unknown("that unpacks a block", "for a state of several, set state_blocks")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Libraries probe for their own protocols.
            raise AttributeError(name)
        _unknown(f"`.{name}` on a block")()


class Cipher:
    """The block cipher, under the message's key."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def encrypt(self, block: Block) -> Block:
        return self._recorder.record("encrypt", block)

    def decrypt(self, block: Block) -> Block:
        return self._recorder.record("decrypt", block)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        _unknown(f"`cipher.{name}`", "the cipher has `encrypt(block)` and `decrypt(block)`")()

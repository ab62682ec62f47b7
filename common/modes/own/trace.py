"""What a mode's functions do to blocks, as data. docs/kernels.md gives its form on the wire."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ... import _native
from ...kernels import PROGRAM, refusal
from ..base import Request

Name = Literal["xor", "add", "double", "encrypt", "decrypt"]


class Operation(NamedTuple):
    name: Name
    operands: tuple[int, ...]
    """The numbers of earlier values: two for `xor`, and otherwise one."""
    amount: int = 0
    """What `add` adds, from 0 to 2¹²⁸ − 1."""

    @property
    def calls_cipher(self) -> bool:
        return self.name in ("encrypt", "decrypt")

    def __str__(self) -> str:
        numbers = (*self.operands, self.amount) if self.name == "add" else self.operands
        return " ".join([self.name, *map(str, numbers)])


@dataclass(frozen=True)
class Trace:
    """Its values are numbered: first the inputs, and then each operation's result."""

    inputs: int
    operations: tuple[Operation, ...]
    outputs: tuple[int, ...]

    @cached_property
    def text(self) -> str:
        """As the kernel reads it."""
        outputs = " ".join(map(str, self.outputs))
        return ";".join([f"{PROGRAM}{self.inputs}", *map(str, self.operations), f"out {outputs}"])

    @cached_property
    def calls(self) -> int:
        return sum(operation.calls_cipher for operation in self.operations)

    @cached_property
    def cyclic(self) -> frozenset[int]:
        """Of a step: the values that depend on their own counterparts in earlier steps."""
        return frozenset(_native.cyclic_values(self.text))

    @property
    def waiting_calls(self) -> int:
        """Of a step: how many of a block's cipher calls must wait for an earlier block's."""
        return sum(bool((it := self.operation(value)) and it.calls_cipher) for value in self.cyclic)

    def operation(self, value: int) -> Operation | None:
        """What made a value, unless it is an input."""
        return self.operations[value - self.inputs] if value >= self.inputs else None

    def sources(self, values: Sequence[int]) -> set[int]:
        """These values, and all that they are made from."""
        found = set(values)
        for value in reversed(range(self.inputs, max(found, default=0) + 1)):
            if value in found:
                found.update(self.operations[value - self.inputs].operands)
        return found

    def only(self, outputs: Sequence[int]) -> "Trace":
        """The trace with these outputs, and no operation that they can do without."""
        kept = sorted(self.sources(outputs).union(range(self.inputs)))
        number = {value: at for at, value in enumerate(kept)}.__getitem__
        operations = (self.operations[value - self.inputs] for value in kept[self.inputs :])
        renumbered = (Operation(name, tuple(map(number, of)), n) for name, of, n in operations)
        return Trace(self.inputs, tuple(renumbered), tuple(map(number, outputs)))

    def evaluate(self, request: Request, inputs: bytes) -> bytes:
        """Its outputs, end to end like its inputs."""
        try:
            return _native.evaluate(self.text, request.cipher, request.backend, request.key, inputs)
        except ValueError as error:
            raise refusal(error) from None


class Traces(NamedTuple):
    """All of a mode. A state, like the IV, has `state_blocks` blocks."""

    encrypt: Trace
    decrypt: Trace
    """The two steps take a state and a block, and give the next state and a block."""
    starts: tuple[Trace, ...]
    """For 1, 2, … chains: from the IV to all their first states. Empty if there is no `start`."""
    finishes: tuple[Trace, ...]
    """For 1, 2, … chains: from the IV and their last states to the tag. Empty without a tag."""
    stream: bool

    @property
    def text(self) -> str:
        """Equal for two modes that do the same, in the same way."""
        traces = self.encrypt, self.decrypt, *self.starts, *self.finishes
        return "\n".join([*(it.text for it in traces), "stream" if self.stream else "padded"])

    @property
    def state_blocks(self) -> int:
        return self.encrypt.inputs - 1

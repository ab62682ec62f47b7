"""A trace as equations, and the names that they share with the diagrams."""

from collections import Counter
from typing import NamedTuple

from ....common.modes.own.trace import Operation, Trace, Traces

_STATE_LETTERS = "STUVWXYZABFGHJLM"
_LONGEST_PART = 24
"""A longer expression gets a name before it is used in another."""


class Named(NamedTuple):
    """A trace, with what its inputs and its outputs are called."""

    trace: Trace
    inputs: list[str]
    outputs: list[str]
    temporary: str = "x"
    """The letter of its values on the way."""


class Equation(NamedTuple):
    value: int
    names: list[str]
    """Empty if the one equation that uses the value spells it out."""
    expression: str

    def __str__(self) -> str:
        return " = ".join([*self.names, self.expression])


def state_names(traces: Traces, steps: int) -> list[str]:
    """Of a chain's state after so many steps."""
    return [f"{letter}{steps}" for letter in _STATE_LETTERS[: traces.state_blocks]]


def block_names(traces: Traces, name: str) -> list[str]:
    """Of something as long as a state, such as the IV."""
    if traces.state_blocks == 1:
        return [name]
    return [f"{name}.{letter}" for letter in _STATE_LETTERS[: traces.state_blocks]]


def step(traces: Traces, encrypting: bool, place: int, block: int) -> Named:
    """For a block of the message, which has a place in its chain. Both count from 1."""
    trace, (given, made) = (traces.encrypt, "PC") if encrypting else (traces.decrypt, "CP")
    before, after = state_names(traces, place - 1), state_names(traces, place)
    return Named(trace, [*before, f"{given}{block}"], [*after, f"{made}{block}"])


def start(traces: Traces, iv: str, chains: int) -> Named:
    outputs = _each(traces, "start", chains)
    return Named(traces.starts[chains - 1], block_names(traces, iv), outputs, "w")


def finish(traces: Traces, iv: str, chains: int, tag: str) -> Named:
    inputs = [*block_names(traces, iv), *_each(traces, "tail", chains)]
    return Named(traces.finishes[chains - 1], inputs, [tag], "y")


def equations(named: Named) -> list[Equation]:
    """One for each operation, and one for each input that is also an output."""
    trace = named.trace
    uses = Counter(value for operation in trace.operations for value in operation.operands)
    enciphered = trace.sources([it.operands[0] for it in trace.operations if it.calls_cipher])
    called: dict[int, list[str]] = {}
    for value, name in zip(trace.outputs, named.outputs, strict=True):
        called.setdefault(value, []).append(name)
    for names in called.values():
        names.sort(key=lambda name: name[0] not in "PC")  # A block's name is the better known.

    spelled, found, temporaries = list(named.inputs), [], 0
    for value, operation in enumerate(trace.operations, trace.inputs):
        expression = _expression(trace, operation, spelled)
        names = called.pop(value, [])
        nests = operation.calls_cipher and value in enciphered
        if not names and (uses[value] > 1 or nests or len(expression) > _LONGEST_PART):
            names = [f"{named.temporary}{(temporaries := temporaries + 1)}"]
        spelled.append(names[0] if names else expression)
        found.append(Equation(value, names, expression))
    return found + [Equation(value, names, spelled[value]) for value, names in called.items()]


def idle_states(step: Trace) -> list[int]:
    """The blocks of the state that a step only hands on."""
    used = [*step.outputs, *(value for it in step.operations for value in it.operands)]
    return [k for k in range(step.inputs - 1) if step.outputs[k] == k and used.count(k) == 1]


def unchanged(step: Named) -> set[str]:
    """The equations of a step's idle states, which say nothing."""
    return {f"{step.outputs[k]} = {step.inputs[k]}" for k in idle_states(step.trace)}


def addition(amount: int) -> str:
    """Such as "+ 1". Since it wraps, the upper half of the amounts are subtractions."""
    sign, size = ("+", amount) if amount <= 1 << 127 else ("-", (1 << 128) - amount)
    if size < 1 << 16:
        return f"{sign} {size}"
    return f"{sign} 2**{size.bit_length() - 1}" if size.bit_count() == 1 else f"{sign} {size:#x}"


def _each(traces: Traces, name: str, chains: int) -> list[str]:
    return [it for j in range(1, chains + 1) for it in block_names(traces, f"{name}{j}")]


def _expression(trace: Trace, operation: Operation, spelled: list[str]) -> str:
    def operand(value: int) -> str:
        inner = trace.operation(value)
        mixed = inner and {inner.name, operation.name} == {"xor", "add"}
        return f"({spelled[value]})" if mixed and " " in spelled[value] else spelled[value]

    operands = list(map(operand, operation.operands))
    if operation.name == "xor":
        return " ^ ".join(operands)
    if operation.name == "add":
        return f"{operands[0]} {addition(operation.amount)}"
    function = {"encrypt": "E", "decrypt": "D", "double": "double"}[operation.name]
    return f"{function}({operands[0]})"

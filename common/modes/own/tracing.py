"""Runs a user's functions on symbolic blocks, and checks what they return."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ... import _native
from ...errors import CounterchainError
from ..base import MAX_PROCESSES
from . import blame
from .symbols import Block, Recorder, describe
from .trace import Trace

Function = Callable[..., Any]

_PARAMETERS = {
    "encrypt": "cipher, state, plain",
    "decrypt": "cipher, state, block",
    "start": "cipher, iv, j",
    "finish": "cipher, iv, states",
}


class Tracer(NamedTuple):
    """For one of a mode's functions."""

    role: str
    function: Function
    state_blocks: int

    def step(self) -> Trace:
        recorder = Recorder(self.state_blocks + 1)

        def read(result: object) -> list[int]:
            if not (isinstance(result, tuple | list) and len(result) == 2):
                raise CounterchainError(
                    f"{self.role} must return two results, not {describe(result)}",
                    "end it with: return next_state, output",
                )
            return [*self._read_state(recorder, result[0]), recorder.value_of(result[1])]

        *state, block = recorder.inputs
        outputs = self._call(recorder, self._state(state), block, read)
        return self._within(_native.MAX_STEP_OPERATIONS, recorder.trace(outputs))

    def starts(self) -> tuple[Trace, ...]:
        recorder, outputs, traces = Recorder(self.state_blocks), [], []
        for j in range(1, MAX_PROCESSES + 1):
            iv = self._state(recorder.inputs)
            outputs += self._call(recorder, iv, j, lambda it: self._read_state(recorder, it))
            traces.append(self._within(_native.MAX_OPERATIONS, recorder.trace(outputs)))
        return tuple(traces)

    def finish(self, chains: int) -> Trace:
        size, recorder = self.state_blocks, Recorder((1 + chains) * self.state_blocks)
        blocks = recorder.inputs
        iv, *states = (self._state(blocks[at : at + size]) for at in range(0, len(blocks), size))
        outputs = self._call(recorder, iv, states, lambda tag: [recorder.value_of(tag)])
        return self._within(_native.MAX_OPERATIONS, recorder.trace(outputs))

    def _state(self, blocks: Sequence[Block]) -> Block | tuple[Block, ...]:
        return blocks[0] if self.state_blocks == 1 else tuple(blocks)

    def _read_state(self, recorder: Recorder, state: object) -> list[int]:
        several = isinstance(state, tuple | list)
        blocks = state if isinstance(state, tuple | list) else [state]
        if several != (self.state_blocks > 1) or len(blocks) != self.state_blocks:
            wanted = f"a tuple of {self.state_blocks}" if self.state_blocks > 1 else "one block"
            raise CounterchainError(
                f"{self.role} must return a state of {wanted}, not {describe(state)}",
                "change what it returns, or state_blocks",
            )
        return list(map(recorder.value_of, blocks))

    def _call(
        self, recorder: Recorder, first: object, second: object, read: Callable[[object], list[int]]
    ) -> list[int]:
        def call() -> object:
            return self.function(recorder.cipher, first, second)

        try:
            result = call()
        except Exception as error:
            if place := blame.place_of(error):
                message, hint = blame.in_words(error)
                if isinstance(error, TypeError) and "tuple" in message:
                    hint = "with state_blocks, the IV and each state are tuples: unpack them"
                raise blame.at(*place, message, hint) from error
            if isinstance(error, CounterchainError):  # The function itself lies in a library.
                raise self._mistake(f"fails: {error.message}", error.hint) from error
            raise self._mistake(f"cannot be called: {error}", self._usage) from None
        try:
            return read(result)
        except CounterchainError as error:
            raise blame.at_return(call, error.message, error.hint) from None

    def _within(self, limit: int, trace: Trace) -> Trace:
        if (count := len(trace.operations)) > limit:
            raise self._mistake(
                f"does {count:,} operations, and the limit is {limit:,}",
                "shorten it, or write it as a Rust kernel",
            )
        return trace

    @property
    def _usage(self) -> str:
        return f"pass a function such as: def {self.role}({_PARAMETERS[self.role]})"

    def _mistake(self, complaint: str, hint: str) -> CounterchainError:
        """In the function as a whole."""
        if code := getattr(self.function, "__code__", None):
            return blame.at(code.co_filename, code.co_firstlineno, f"{self.role} {complaint}", hint)
        return blame.at_caller(f"{self.role} {complaint}", hint)

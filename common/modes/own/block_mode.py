"""The public class for a user's own mode."""

from functools import partial
from typing import SupportsIndex

from ... import _native
from ...arguments import integer_in
from ..base import Mode
from . import blame, plans
from .trace import Traces
from .tracing import Function, Tracer

_LONGEST_NAME = 100


class BlockMode:
    """A mode of operation, written as functions of symbolic blocks. Pass it as `mode=`.

    `encrypt(cipher, state, block)` and `decrypt(…)` each return the next state and an output block.
    Blocks have `^`, `+ n` and `.double()`, and the cipher has `encrypt` and `decrypt`.

    `start(cipher, iv, j)` gives the first state of chain `j`, from 1. Without it there is one
    chain, from the IV. `finish(cipher, iv, states)` makes a tag from the chains' last states. With
    `state_blocks` above 1, the IV and each state are tuples. A `stream` is not padded.

    The functions run only here, where a mistake in them raises `CounterchainError`. What they did
    is kept as a list of operations, which a native kernel runs.
    """

    def __init__(
        self,
        name: str,
        encrypt: Function,
        decrypt: Function,
        start: Function | None = None,
        finish: Function | None = None,
        *,
        state_blocks: SupportsIndex = 1,
        stream: bool = False,
    ) -> None:
        if not (isinstance(name, str) and name.strip() and len(name) <= _LONGEST_NAME):
            raise blame.at_caller(
                f"a mode's name is a string of 1 to {_LONGEST_NAME} characters",
                'it comes first: BlockMode("name", encrypt, decrypt)',
            )
        if (size := integer_in(state_blocks, range(1, _native.MAX_STATE_BLOCKS + 1))) is None:
            raise blame.at_caller(
                f"state_blocks cannot be {state_blocks!r}", f"use 1 to {_native.MAX_STATE_BLOCKS}"
            )
        steps = Tracer("encrypt", encrypt, size).step(), Tracer("decrypt", decrypt, size).step()
        starts = () if start is None else Tracer("start", start, size).starts()
        counts = range(1, max(1, len(starts)) + 1)
        finishes = (
            () if finish is None else tuple(map(Tracer("finish", finish, size).finish, counts))
        )
        traces = Traces(*steps, starts, finishes, bool(stream))
        directions = partial(plans.encrypt, traces), partial(plans.decrypt, traces)
        self._place = blame.caller()
        self._mode = Mode(name, *directions, traces=traces)

    @property
    def name(self) -> str:
        return self._mode.name

    def __repr__(self) -> str:
        return f"<BlockMode {self.name!r}>"


def mode_of(block_mode: BlockMode) -> Mode:
    return block_mode._mode


def place_of(block_mode: BlockMode) -> tuple[str, int]:
    """The file and the line that made it."""
    return block_mode._place

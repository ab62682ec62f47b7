"""One call of the raw API with its result, and the witnesses that are made of such calls."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Setup(NamedTuple):
    """The raw API's keywords, but for the mode."""

    cipher: str
    key: bytes
    iv: bytes | None
    processes: int = 1
    no_pad: bool = False


@dataclass(frozen=True)
class Call:
    direction: Literal["encrypt", "decrypt"]
    setup: Setup
    input: bytes
    output: bytes
    refusal: str = ""
    """The error's message, if there was one in place of an output."""


class Excerpt(NamedTuple):
    """A block to look at."""

    label: str
    call: Call
    side: Literal["input", "output"]
    offset: int
    size: int

    @property
    def data(self) -> bytes:
        whole = self.call.input if self.side == "input" else self.call.output
        return whole[self.offset : self.offset + self.size]


class Witness(NamedTuple):
    sentence: str
    calls: list[Call]
    excerpts: list[Excerpt]


class NotTried(Exception):
    """An attack makes no sense for this mode. The argument says why."""

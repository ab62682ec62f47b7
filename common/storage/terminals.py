"""Lets text through to a terminal, and stops bytes that would garble or command it."""

import codecs
import re

from ..errors import CounterchainError
from .outputs import Output, Relay

_COLOUR = r"\x1b(\[[0-9;:]*[mK]|\(B)"
_CUT_COLOUR = r"\x1b(\[[0-9;:]{0,64}|\()?\Z"
_CONTROL = r"[\x00-\x06\x0e-\x1f\x7f-\x9f]"


class TextOnly(Relay):
    """Text may have colours, and may be in any encoding that keeps ASCII's control codes."""

    def __init__(self, terminal: Output) -> None:
        super().__init__(terminal)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._undecided = ""

    def write_some(self, data: memoryview) -> int:
        text = re.sub(_COLOUR, "", self._undecided + self._decoder.decode(data))
        end = cut.start() if (cut := re.search(_CUT_COLOUR, text)) else len(text)
        text, self._undecided = text[:end], text[end:]
        if re.search(_CONTROL, text):
            raise CounterchainError(
                "the plaintext is binary, and would garble the terminal",
                "name a file with -o, use a pipe, or add --force",
            )
        return super().write_some(data)

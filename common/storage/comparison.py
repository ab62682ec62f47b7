"""An output that keeps nothing, and compares what it is given with another storage's bytes."""

from .. import _native
from ..errors import AuthenticationError, CounterchainError
from ..ranges import gather
from .base import Storage
from .inputs import Input
from .memory import Nowhere
from .outputs import Output, StreamOutput

_HINT = "keep the plaintext; check both names, or encrypt it again"


class Comparison(Nowhere):
    def __init__(self, plaintext: Storage, source: Storage) -> None:
        """`source` is the encrypted file, which should decrypt to `plaintext`."""
        self._plaintext, self._source = plaintext, source

    def open_output(self) -> Output:
        return _Output(self._plaintext.open_input(), self._source.label)


class _Output(StreamOutput):
    def __init__(self, plaintext: Input, source: str) -> None:
        self._plaintext, self._source = plaintext, source
        self._matched = 0

    def write_some(self, data: memoryview) -> int:
        expected = gather([self._plaintext.read(len(data))])
        if (at := _native.first_difference(data, expected)) is not None:
            raise self._mismatch("is longer" if at == len(expected) else "differs", at)
        self._matched += len(data)
        return len(data)

    def commit(self) -> None:
        if len(self._plaintext.read(1)):
            raise self._mismatch("is shorter", 0)
        self._plaintext.check_unchanged()

    def close(self) -> None:
        self._plaintext.close()

    def _mismatch(self, how: str, further: int) -> CounterchainError:
        self._plaintext.check_unchanged()
        return AuthenticationError(
            f"{self._source} does not decrypt to {self._plaintext.label}: "
            f"its plaintext {how}, after {self._matched + further:,} bytes that match",
            _HINT,
        )

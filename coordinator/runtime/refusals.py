"""Outputs that are almost surely a mistake. An output that is to be forced skips these checks."""

import os

from ...common.errors import CounterchainError
from ...common.formats import frames, key_files
from ...common.storage.base import Storage
from ...common.storage.inputs import Input
from ...common.storage.outputs import Output, Relay


def open_output(storage: Storage, ciphertext: bool) -> Output:
    if storage.force:
        return storage.open_output()
    old = storage.old_contents(key_files.LONGEST + 1)
    if kind := old and key_files.kind_of(old):
        refusal = CounterchainError(
            f"the output {storage.label} is {kind}, and replacing it would lose what it opens",
            "write to another name, or add --force",
        )
        if ciphertext:
            raise refusal
        return _OnlyTheSame(storage.open_output(), old, refusal)
    output = storage.open_output()
    if not output.is_terminal:
        return output
    if ciphertext:
        output.close()
        raise CounterchainError(
            "ciphertext would garble the terminal", "name a file with -o, or use a pipe"
        )
    from ...common.storage.terminals import TextOnly

    return TextOnly(output)


def check_upstream(source: Storage, reading: Input, output: Storage) -> None:
    """A command that fails at once leaves its pipe empty. That must not replace an archive.

    This waits for the first byte even if forced: the command may have yet to open that archive.
    """
    if not (source.is_pipe and (old := output.old_contents(frames.START_BYTES))):
        return
    if reading.is_empty() and not output.force and _is_archive(old, output.label):
        raise CounterchainError(
            f"nothing came from {source.label}, so {output.label} was left as it was",
            "see whether the command before this one failed; if it did not, add --force",
        )


def _is_archive(start: bytes, path: str) -> bool:
    from ...common.formats.side_file import path_beside

    return frames.holds_plaintext(start) or os.path.exists(path_beside(path))


class _OnlyTheSame(Relay):
    """Lets a key file be replaced by the same bytes, as when a script restores it again."""

    def __init__(self, output: Output, old: bytes, refusal: CounterchainError) -> None:
        super().__init__(output)
        self._expected, self._refusal = old, refusal

    def write_some(self, data: memoryview) -> int:
        if data != self._expected[: len(data)]:
            raise self._refusal
        self._expected = self._expected[len(data) :]
        return super().write_some(data)

    def commit(self) -> None:
        if self._expected:
            raise self._refusal
        super().commit()

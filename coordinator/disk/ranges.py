"""Copies a range of an image's plaintext out to a file or a pipe, or in from one."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...common.errors import CounterchainError
from ...common.platform import signals
from ...common.ranges import gather
from ...common.storage.base import Storage
from ...common.storage.inputs import Input, RangeInput
from ..runtime.refusals import open_output
from .image_file import CHUNK_BYTES, ImageFile
from .volume import Volume

UNDO_BYTES = 32 << 20
"""The longest write that a failure takes back."""

Read = Callable[[int], bytes | memoryview]


def read_range(volume: Volume, offset: int, length: int | None, output: Storage) -> None:
    volume.guard_against(output)
    length = max(0, volume.size - offset) if length is None else length
    with signals.watched(), ImageFile(volume, "rb") as image:
        image.seek(offset)
        image.check_fits(length)
        with open_output(output, ciphertext=False) as writing:
            writing.reserve(length)
            for done in range(0, length, CHUNK_BYTES):
                writing.write(done, image.read(min(CHUNK_BYTES, length - done)))
            writing.commit()


def write_range(volume: Volume, offset: int, source: Storage) -> None:
    volume.image.refuse_to_replace(source, "input")
    with signals.watched(), ImageFile(volume, "r+b") as image, source.open_input() as opened:
        image.seek(offset)
        # A pipe must be read to its end to be sure that it fits.
        whole = opened.spooled(enough=max(0, volume.size - offset) + 1)
        image.check_fits(len(whole))
        _Rewrite(image).run(partial(_read_unchanged, RangeInput(whole), opened))
        image.check_still_named()


class _Rewrite:
    """Writes in place. After a failure it puts back what was there, or says what may be lost."""

    def __init__(self, image: ImageFile) -> None:
        self._image = image
        self._start = self._end = image.tell()
        self._old: bytearray | None = bytearray()

    def run(self, read: Read) -> None:
        try:
            chunk = read(CHUNK_BYTES - self._start % CHUNK_BYTES)  # So no sector is written twice.
            while following := read(CHUNK_BYTES):
                self._write(chunk)
                chunk = following
            with signals.committing():
                self._write(chunk)
                self._image.sync()
        except (CounterchainError, KeyboardInterrupt) as error:
            if self._undo():
                raise
            cause, hint = "interrupted", "run it again"
            if isinstance(error, CounterchainError):
                cause, hint = error.message, error.hint
            raise CounterchainError(
                f"{cause}, with {self._image.name} perhaps partly written",
                f"only the {self._end - self._start:,} bytes from offset {self._start:,} "
                f"may have changed; {hint}",
            ) from error

    def _write(self, chunk: bytes | memoryview) -> None:
        if self._old is not None:
            try:
                self._old += self._image.read(len(chunk))
            except CounterchainError:  # A sector that cannot be read may yet be overwritten.
                self._old = None
            self._image.seek(self._end)
        self._end += len(chunk)
        if self._end - self._start > UNDO_BYTES:
            self._old = None
        self._image.write(chunk)

    def _undo(self) -> bool:
        if self._old is not None:
            with suppress(CounterchainError):
                self._image.seek(self._start)
                self._image.write(self._old)
                self._image.sync()
                return True
        return False


def _read_unchanged(data: Input, source: Input, size: int) -> memoryview:
    part = gather([data.read(size)])
    source.check_unchanged()
    return part

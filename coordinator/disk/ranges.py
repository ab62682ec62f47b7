"""Copies a range of an image's plaintext out to a file or a pipe, or in from one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile, gettempdir

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ...common.errors import CounterchainError, trying_to
from ...common.ranges import gather
from ...common.storage.base import Input, Storage
from .image_file import CHUNK_BYTES, ImageFile
from .volume import Volume

_SPOOL_IN_MEMORY = 16 << 20


def read_range(volume: Volume, offset: int, length: int | None, output: Storage) -> None:
    volume.guard_against(output)
    length = max(0, volume.size - offset) if length is None else length
    with ImageFile(volume, "rb") as image:
        image.seek(offset)
        image.check_fits(length)
        with output.open_output() as writing:
            for done in range(0, length, CHUNK_BYTES):
                writing.write(done, image.read(min(CHUNK_BYTES, length - done)))
            writing.commit()


def write_range(volume: Volume, offset: int, source: Storage) -> None:
    volume.image.refuse_to_replace(source, "input")
    with ImageFile(volume, "r+b") as image, source.open_input() as opened:
        image.seek(offset)
        with _known_to_fit(opened, image) as chunks:
            try:
                for chunk in chunks:
                    image.write(chunk)
            except KeyboardInterrupt:
                raise CounterchainError(
                    f"interrupted, with {volume.label} partly written", "run it again"
                ) from None


@contextmanager
def _known_to_fit(source: Input, image: ImageFile) -> Iterator[Iterator[bytes | memoryview]]:
    """The input, once it is sure to fit. A pipe must be read to its end for that."""
    image.check_fits(source.size or 0)
    if source.size is not None:
        yield _chunks(source)
        return
    # What spills to a temporary file is under a key that dies with this process.
    cipher = Cipher(algorithms.AES(os.urandom(32)), modes.CTR(bytes(16)))
    encrypt, decrypt = cipher.encryptor().update, cipher.decryptor().update
    with (
        trying_to(f"hold {source.label} in {gettempdir()}"),
        SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool,
    ):
        for chunk in _chunks(source):
            image.check_fits(spool.tell() + len(chunk))
            spool.write(encrypt(chunk))
        spool.seek(0)
        yield map(decrypt, iter(lambda: spool.read(CHUNK_BYTES), b""))


def _chunks(source: Input) -> Iterator[memoryview]:
    while chunk := source.read(CHUNK_BYTES):
        yield gather([chunk])

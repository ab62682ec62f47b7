"""Copies a range of an image's plaintext out to a file or a pipe, or in from one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, pairwise
from tempfile import SpooledTemporaryFile

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ...common.errors import CounterchainError, trying_to
from ...common.platform import signals
from ...common.ranges import gather
from ...common.storage.base import Input, Storage
from ..runtime.refusals import open_output
from .image_file import CHUNK_BYTES, ImageFile
from .volume import Volume

_SPOOL_IN_MEMORY = 16 << 20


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
        with _known_to_fit(opened, image) as chunks:
            _write(chunks, image)


def _write(chunks: Iterator[bytes | memoryview], image: ImageFile) -> None:
    """Nothing can be taken back, so a failure tells how far it came."""
    start = end = image.tell()
    try:
        for chunk, following in pairwise(chain(chunks, [b""])):
            with nullcontext() if following else signals.committing():
                end += len(chunk)
                image.write(chunk)
                if not following:
                    image.sync()
    except (CounterchainError, KeyboardInterrupt) as error:
        if end == start:
            raise
        cause, hint = "interrupted", "run it again"
        if isinstance(error, CounterchainError):
            cause, hint = error.message, error.hint
        raise CounterchainError(
            f"{cause}, with {image.name} partly written",
            f"only the {end - start:,} bytes from offset {start:,} may have changed; {hint}",
        ) from error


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
    holding = f"hold {source.label} in {os.environ.get('TMPDIR', '/tmp')}"
    with trying_to(holding), SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:

        def next_chunk() -> bytes:
            with trying_to(holding):
                return decrypt(spool.read(CHUNK_BYTES))

        for chunk in _chunks(source):
            image.check_fits(spool.tell() + len(chunk))
            spool.write(encrypt(chunk))
        spool.seek(0)
        yield iter(next_chunk, b"")


def _chunks(source: Input) -> Iterator[memoryview]:
    """Each is as it was when the job began."""
    while chunk := source.read(CHUNK_BYTES):
        data = gather([chunk])
        source.check_unchanged()
        yield data

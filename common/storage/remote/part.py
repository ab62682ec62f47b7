"""One part of a multipart upload. It is made as it is sent, so its size costs no memory."""

import io
from collections.abc import Iterator
from itertools import chain

from ...ranges import Chunks, Store
from .s3_client import Requests

MOST_PARTS = 10_000
LEAST_BYTES = 5 << 20
"""Of any part but the last."""


class Part(Store):
    def __init__(self, requests: Requests, upload: str, number: int, lead: bytes = b"") -> None:
        """It begins with `lead`, such as a file's header, which is too short to be a part."""
        self._requests, self._upload, self.number, self._lead = requests, upload, number, lead

    def fill(self, offset: int, size: int, chunks: Chunks) -> str:
        place = {"UploadId": self._upload, "PartNumber": self.number}
        size += len(self._lead)

        def led() -> Iterator[memoryview]:
            return chain([memoryview(self._lead)], chunks())

        return put(self._requests, "upload_part", size, led, **place)


def put(requests: Requests, operation: str, size: int, chunks: Chunks, **place: object) -> str:
    """Send `size` bytes, and return their ETag."""

    def attempt() -> str:
        body = _Body(chunks)
        return str(requests.once(operation, Body=body, ContentLength=size, **place)["ETag"])

    return requests.retried(attempt)


class _Body:
    """Chunks as a file, which botocore can rewind."""

    _chunk: memoryview

    def __init__(self, chunks: Chunks) -> None:
        self._make = chunks
        self.seek(0)

    def read(self, size: int) -> memoryview:
        while not self._chunk and (chunk := next(self._chunks, None)) is not None:
            self._chunk = chunk
        data, self._chunk = self._chunk[:size], self._chunk[size:]
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (offset, whence) != (0, io.SEEK_SET):
            raise io.UnsupportedOperation("it can only be rewound")
        self._chunks, self._chunk = self._make(), memoryview(b"")
        return 0

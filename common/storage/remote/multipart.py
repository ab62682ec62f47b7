"""The life of a multipart upload: it is begun, and then completed or aborted."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from hashlib import md5
from typing import Any

from ...errors import CounterchainError, no_thread
from ...ranges import Range, gather
from .part import Part
from .s3_client import Requests, S3Error

AT_ONCE = 4
_STEP = 1 << 20
_PATIENCE = 4.0
"""Seconds for which an abort waits for requests that are under way."""
_ABORT_RETRIES = 5


class Multipart:
    """Its requests run on threads, where no signal can part one from its answer."""

    def __init__(self, requests: Requests) -> None:
        self._requests, self._owner = requests, os.getpid()
        self._pool = ThreadPoolExecutor(AT_ONCE)
        self._begun: Future[str] | None = None
        self._running: set[Future[str]] = set()
        self._ended = False

    @property
    def id(self) -> str:
        """To ask for it begins the upload."""
        if not self._begun:
            send = self._requests.send
            self._begun = self._start(lambda: str(send("create_multipart_upload")["UploadId"]))
        return self._begun.result()

    def send(self, number: int, data: memoryview | Range) -> Future[str]:
        """Start to upload a part. The result is its ETag."""

        def chunks() -> Iterator[memoryview]:
            for at in range(0, len(data), _STEP):
                if self._ended:
                    raise CounterchainError("the upload was aborted")
                yield gather([data[at : at + _STEP]])

        part = Part(self._requests, self.id, number)
        return self._start(lambda: part.fill(0, len(data), chunks))

    def stored(self) -> set[tuple[int, str]]:
        """The number of each part that the server has, and its ETag without quotes."""
        parts: set[tuple[int, str]] = set()
        page: dict[str, Any] = {"IsTruncated": True, "NextPartNumberMarker": 0}
        while page.get("IsTruncated"):
            marker = page["NextPartNumberMarker"]
            page = self._requests.send("list_parts", UploadId=self.id, PartNumberMarker=marker)
            parts.update((it["PartNumber"], it["ETag"].strip('"')) for it in page.get("Parts", ()))
        return parts

    def complete(self, etags: Sequence[str]) -> None:
        """The server refuses, with `InvalidPart`, unless it has parts with just these ETags."""
        parts = [{"PartNumber": n, "ETag": etag} for n, etag in enumerate(etags, 1)]
        try:
            self._requests.send(
                "complete_multipart_upload", UploadId=self.id, MultipartUpload={"Parts": parts}
            )
        except S3Error as error:
            if error.code != "NoSuchUpload" or not self._is_complete(etags):
                raise
        self._ended = True

    def close(self) -> None:
        """Abort it, unless it is complete. A fork leaves that to its parent."""
        if os.getpid() != self._owner:
            return
        ended, self._ended = self._ended, True
        self._pool.shutdown(wait=False, cancel_futures=True)
        wait([future for future in self._running.copy() if future.running()], _PATIENCE)
        if not ended and (begun := self._begun) and begun.done() and not begun.cancelled():
            with suppress(CounterchainError):  # It would hide why the job failed.
                requests, upload = self._requests, begun.result()
                requests.retried(
                    lambda: requests.once("abort_multipart_upload", UploadId=upload), _ABORT_RETRIES
                )

    def _start(self, request: Callable[[], str]) -> Future[str]:
        try:
            self._running.add(future := self._pool.submit(request))
        except RuntimeError:
            raise no_thread("writing to S3", "write to a file") from None
        future.add_done_callback(self._running.discard)
        return future

    def _is_complete(self, etags: Sequence[str]) -> bool:
        """An earlier attempt may have succeeded, and lost its answer."""
        with suppress(S3Error, ValueError):
            joined = b"".join(bytes.fromhex(etag.strip('"')) for etag in etags)
            expected = f'"{md5(joined, usedforsecurity=False).hexdigest()}-{len(etags)}"'
            return bool(self._requests.send("head_object")["ETag"] == expected)
        return False

"""Reads ranges of one version of an object on S3, and of no other."""

from contextlib import AbstractContextManager, closing
from typing import Any

from botocore.exceptions import IncompleteReadError

from ...errors import CounterchainError
from ...ranges import Store
from ..changes import changed
from .retries import FIRST_CONTACT
from .s3_client import Requests, S3Error

_GONE = 404, 412, 416
"""The statuses for an object that has been deleted, replaced, or replaced by a shorter one."""
_STEP = 256 << 10  # urllib3 copies what it reads, which is cheap while that fits in a cache.


class Version(Store):
    def __init__(self, requests: Requests, etag: str) -> None:
        self._requests, self._etag = requests, etag

    def read_into(self, offset: int, buffer: memoryview) -> None:
        with self.in_order(offset + len(buffer)) as download:
            download.read_into(offset, buffer)

    def in_order(self, end: int) -> AbstractContextManager[Store]:
        return closing(_Download(self._requests, self._etag, end))

    def check_unchanged(self) -> None:
        """Every read was of this version, so a server that cannot be asked spoils nothing."""
        requests = self._requests
        try:
            etag = requests.retried(lambda: requests.once("head_object"), FIRST_CONTACT)["ETag"]
        except S3Error as error:
            etag = None if error.status in _GONE else self._etag
        if etag != self._etag:
            raise changed(requests.label)


class _Download(Store):
    """One request serves all reads that follow one another. If it is cut, another goes on."""

    def __init__(self, requests: Requests, etag: str, end: int) -> None:
        self._requests, self._etag, self._end = requests, etag, end
        self._body: Any = None
        self._position = 0

    def read_into(self, offset: int, buffer: memoryview) -> None:
        if offset != self._position:
            self.close()
            self._position = offset
        try:
            while rest := buffer[self._position - offset :]:
                self._position += self._requests.retried(lambda: self._read_some(rest[:_STEP]))
        except S3Error as error:
            raise changed(self._requests.label) if error.status in _GONE else error from None

    def close(self) -> None:
        if body := self._body:
            self._body = None
            body.close()

    def _read_some(self, buffer: memoryview) -> int:
        try:
            self._body = self._body or self._request()
            if not (count := self._body.readinto(buffer)):
                raise IncompleteReadError(actual_bytes=0, expected_bytes=len(buffer))
        except BaseException:
            self.close()
            raise
        return int(count)

    def _request(self) -> Any:
        span = f"{self._position}-{self._end - 1}"
        reply = self._requests.once("get_object", Range=f"bytes={span}", IfMatch=self._etag)
        if reply.get("ETag") != self._etag:  # Not every server heeds the condition.
            reply["Body"].close()
            raise changed(self._requests.label)
        if reply.get("ContentLength") != self._end - self._position:
            reply["Body"].close()
            raise CounterchainError(
                f"cannot read {self._requests.label}: the server did not send the bytes {span}",
                "check that it, and any proxy, serve ranges",
            )
        return reply["Body"]

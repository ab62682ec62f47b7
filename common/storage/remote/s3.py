"""An object on S3."""

from contextlib import suppress

from ...errors import CounterchainError
from ...ranges import SharedName
from ..base import Storage
from ..inputs import Input
from ..outputs import Output
from .download import Version
from .read_ahead import RemoteInput
from .s3_client import Requests, S3Error
from .upload import Upload
from .urls import redacted

_NOTHING_TO_SEE = 403, 404, 416
"""The statuses for an object that is hidden or archived, absent, or empty."""
_MISTAKES = "NoSuchBucket", "InvalidAccessKeyId", "SignatureDoesNotMatch"


class S3Object(Storage):
    def __init__(self, url: str, shared: bool = False) -> None:
        """If it is `shared`, workers read or write it for themselves."""
        self.url, self.label, self._shared = url, redacted(url), shared

    def open_input(self) -> Input:
        requests = self._requests("read")
        try:
            head = requests.send("head_object")
        except S3Error as error:
            raise self._explained(error, requests) from None
        version = Version(requests, head["ETag"])
        if self._shared:
            version.shared = SharedName(self.url, head["ETag"])
        return RemoteInput(version, head["ContentLength"], self.label)

    def open_output(self) -> Output:
        return Upload(self._requests("write"), self.url if self._shared else None)

    def old_contents(self, size: int) -> bytes:
        requests = self._requests("write")
        try:
            return _first_bytes(requests, size)
        except S3Error as error:
            if error.status not in _NOTHING_TO_SEE or error.code in _MISTAKES:
                raise
        return b""

    def holds_same_data(self, other: Storage) -> bool:
        return isinstance(other, S3Object) and other.url == self.url

    def _requests(self, verb: str) -> Requests:
        requests = Requests(self.url, verb)
        if not requests.key or requests.key.endswith("/"):
            raise self._is_a_prefix()
        return requests

    def _explained(self, error: S3Error, requests: Requests) -> CounterchainError:
        """The answer to HEAD has only a status."""
        if error.status not in (400, 403, 404):
            return error
        try:
            _first_bytes(requests, 1)
        except S3Error as fuller:
            error = fuller
        if error.code == "NoSuchKey":
            below = {"Bucket": requests.bucket, "Prefix": f"{requests.key}/", "MaxKeys": 1}
            with suppress(S3Error):
                if requests.retried(lambda: requests.client.list_objects_v2(**below))["KeyCount"]:
                    return self._is_a_prefix()
        return error

    def _is_a_prefix(self) -> CounterchainError:
        return CounterchainError(
            f"{self.label} is a bucket or a prefix, and not an object",
            "name one object, as in s3://BUCKET/NAME",
        )


def _first_bytes(requests: Requests, size: int) -> bytes:
    def fetch() -> bytes:
        with requests.once("get_object", Range=f"bytes=0-{size - 1}")["Body"] as body:
            return bytes(body.read(size))

    return requests.retried(fetch)

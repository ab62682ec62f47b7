"""Requests about one object on S3: this host's settings, retries, and errors in plain words."""

import os
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import botocore.session
import fsspec.config
import urllib3
from botocore import exceptions
from botocore.config import Config

from ...errors import CounterchainError
from .retries import BUSY, FIRST_CONTACT, PAUSES, retrying
from .urls import S3, redacted

T = TypeVar("T")

_CONFIG = Config(
    retries={"total_max_attempts": 1},  # Its retries would not cover a reply that is cut short.
    connect_timeout=5,
    read_timeout=60,
    max_pool_connections=64,
    # Each of these would take a further pass over a part, which is made as it is sent.
    s3={"payload_signing_enabled": False},
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_CUT = exceptions.HTTPClientError, exceptions.IncompleteReadError, urllib3.exceptions.HTTPError
_TRANSIENT = "RequestTimeout", "InternalError", "SlowDown", "IncompleteBody"

_CREDENTIALS = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, on this host"
_DENIED = "access is denied", "check this host's credentials, and what they are allowed"
_ABSENT = "there is no such object", "check the names of the bucket and the object"
_REFUSALS = {
    "NoSuchBucket": ("there is no such bucket", "check its name, or create it"),
    "NoSuchKey": _ABSENT,
    "404": _ABSENT,
    "NoSuchUpload": ("its upload has been ended", "see what else aborts uploads there"),
    "AccessDenied": _DENIED,
    "403": _DENIED,
    "InvalidAccessKeyId": ("the server does not know the access key", _CREDENTIALS),
    "SignatureDoesNotMatch": ("the secret access key is wrong", _CREDENTIALS),
    "ExpiredToken": ("the credentials have expired", "renew them"),
}
_connecting = threading.Lock()
_reached: set[str] = set()
"""The servers that have answered this process, and so are worth waiting for."""


class S3Error(CounterchainError):
    code = ""
    """The server's name for it, if the server answered."""
    status = 0


class Requests:
    def __init__(self, url: str, verb: str) -> None:
        """An error says that it cannot `verb` the object."""
        self.label, self._verb = redacted(url), verb
        self.bucket, _, self.key = url.removeprefix(S3).partition("/")
        if ":" in self.bucket or "@" in self.bucket:
            raise CounterchainError(f"{self.label} has credentials in it", _CREDENTIALS)
        try:
            with _connecting:
                self.client = _client(_surroundings())
        except (exceptions.BotoCoreError, ValueError, TypeError) as error:
            reason = redacted(str(error))
            raise self._error(reason, "check this host's settings for AWS") from None

    def send(self, operation: str, **parameters: object) -> Any:
        return self.retried(lambda: self.once(operation, **parameters))

    def once(self, operation: str, **parameters: object) -> Any:
        """For use within `retried`."""
        reply = getattr(self.client, operation)(Bucket=self.bucket, Key=self.key, **parameters)
        _reached.add(self.client.meta.endpoint_url)
        return reply

    def retried(self, request: Callable[[], T], most: int = len(PAUSES)) -> T:
        try:
            return retrying(request, lambda error: min(most, self._retries_for(error)))
        except (exceptions.BotoCoreError, exceptions.ClientError, *_CUT) as error:
            raise _our_own(error) or self._worded(error) from None

    def _retries_for(self, error: Exception) -> int:
        if isinstance(error, exceptions.ClientError):
            code, status = _answer(error)
            return len(PAUSES) if status in BUSY or code in _TRANSIENT else 0
        if isinstance(error, exceptions.ConnectionError):
            return len(PAUSES) if self.client.meta.endpoint_url in _reached else FIRST_CONTACT
        return len(PAUSES) if isinstance(error, _CUT) and not _our_own(error) else 0

    def _worded(self, error: Exception) -> S3Error:
        """Without the server's own text, which may quote a key or a token."""
        server = redacted(self.client.meta.endpoint_url)
        if isinstance(error, exceptions.ClientError):
            code, status = _answer(error)
            hint = "try again later" if status in BUSY else "look at the server's log"
            worded = self._error(*_REFUSALS.get(code, (f"{server} answered {code:.60}", hint)))
            worded.code, worded.status = code, status
            return worded
        if isinstance(error, exceptions.NoCredentialsError):
            return self._error("there are no credentials", _CREDENTIALS)
        if isinstance(error, exceptions.ParamValidationError):
            return self._error("that is no name for a bucket", "write s3://BUCKET/NAME")
        if isinstance(error, exceptions.SSLError):
            return self._error(f"TLS with {server} failed", "check its scheme, and AWS_CA_BUNDLE")
        if isinstance(error, exceptions.ConnectionError):
            return self._error(
                f"{server} does not answer", "check AWS_ENDPOINT_URL, and the network"
            )
        if isinstance(error, _CUT):
            return self._error(f"the connection to {server} keeps breaking", "check the network")
        return self._error(redacted(str(error)), "check this host's settings for AWS")

    def _error(self, reason: str, hint: str) -> S3Error:
        return S3Error(f"cannot {self._verb} {self.label}: {reason}", hint)


def _answer(error: exceptions.ClientError) -> tuple[str, int]:
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    return error.response.get("Error", {}).get("Code") or str(status), status


def _our_own(error: Exception) -> CounterchainError | None:
    """What the body of a request raised, which botocore passes off as a failure to send it."""
    cause = getattr(error, "kwargs", {}).get("error")
    return cause if isinstance(cause, CounterchainError) else None


def _surroundings() -> str:
    """A client serves for as long as these stay the same."""
    variables = sorted(item for item in os.environ.items() if item[0].startswith("AWS_"))
    return repr((os.getpid(), variables, fsspec.config.conf.get("s3")))


@lru_cache(maxsize=1)
def _client(_surroundings: str) -> Any:
    """As AWS's tools would make it, with any of fsspec's settings for S3 on top."""
    settings = fsspec.config.conf.get("s3", {})
    config = _CONFIG
    if str(settings.get("anon")).lower() in ("true", "1"):
        config = config.merge(Config(signature_version=botocore.UNSIGNED))
    options = {
        "endpoint_url": settings.get("endpoint_url"),
        "aws_access_key_id": settings.get("key"),
        "aws_secret_access_key": settings.get("secret"),
        "aws_session_token": settings.get("token"),
    } | settings.get("client_kwargs", {})
    session = botocore.session.Session(profile=settings.get("profile"))
    return session.create_client("s3", config=config, **options)

"""Which storage a URL names, and how to mention it without its credentials."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ...errors import CounterchainError
from ..base import Storage
from ..files import File

S3 = "s3://"

_USER = re.compile(r"(?<=://)[^/@:]*(:(?!\d+/|:).*?|:\d*)?@([^/@]*@)*")
_QUERY = re.compile(r"\?.*")


def redacted(url: str) -> str:
    """Without the user, the password and the query, where a signature may be."""
    return _QUERY.sub("?…", _USER.sub("…@", url))


def storage_of(url: str) -> Storage:
    scheme, _, rest = url.partition("://")
    if (scheme := scheme.lower()) in ("file", "local"):
        return File(rest[1:] if os.path.splitdrive(rest[1:])[0].endswith(":") else rest)
    with needing_extra(redacted(url)):
        if scheme in ("s3", "s3a"):
            from .s3 import S3Object

            return S3Object(S3 + rest)
        from .generic import FsspecFile

        return FsspecFile(f"{scheme}://{rest}")


@contextmanager
def needing_extra(user: str) -> Iterator[None]:
    """Around the imports that a URL takes."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        raise CounterchainError(
            f"{user} needs the package {package}, which is not installed",
            "install what the extra `s3` adds: pip install botocore fsspec",
        ) from None

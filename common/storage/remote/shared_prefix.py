"""A prefix on S3 that coordinator and workers can all reach, each with its own credentials.

Workers read objects under it and add parts to unfinished uploads. Only the coordinator commits.
"""

from ...errors import CounterchainError
from ...ranges import SharedName, Store
from ..base import Storage
from ..memory import Memory, Nowhere
from .download import Version
from .part import Part
from .s3 import S3Object
from .s3_client import Requests
from .urls import S3, redacted


class SharedPrefix:
    def __init__(self, url: str) -> None:
        self._prefix, self._label = url.rstrip("/") + "/", redacted(url)
        if not Requests(url, "share").bucket:
            raise CounterchainError(f"{self._label} names no bucket", f"write {S3}BUCKET/PREFIX")

    def locate(self, storage: Storage) -> Storage:
        """The same object, for workers to read or write. Memory travels in messages."""
        if isinstance(storage, Memory | Nowhere):
            return storage
        if isinstance(storage, S3Object) and self._holds(storage.url):
            located = S3Object(storage.url, shared=True)
            located.force = storage.force
            return located
        raise CounterchainError(
            f"{storage.label} is not an object under the shared prefix {self._label}",
            "name objects under it for both input and output, or leave out --shared",
        )

    def source(self, url: str, etag: str) -> Store:
        return Version(self._requests(url, "read"), etag)

    def target(self, name: SharedName) -> Store:
        if not name.upload:
            raise CounterchainError(
                f"will not write to {redacted(name.path)}, which is not an unfinished upload"
            )
        return Part(self._requests(name.path, "write"), name.upload, name.part, name.lead)

    def _requests(self, url: str, verb: str) -> Requests:
        if not self._holds(url):
            raise CounterchainError(
                f"will not {verb} {redacted(url)}, which is not under its {self._label}",
                "its --share must hold the coordinator's --shared",
            )
        return Requests(url, verb)

    def _holds(self, url: str) -> bool:
        """Some servers take a name for a path, in which `..` would lead out."""
        parts = url.removeprefix(self._prefix).replace("\\", "/").split("/")
        return url.startswith(self._prefix) and not {"", ".", ".."} & set(parts)

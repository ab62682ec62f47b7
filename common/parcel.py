"""What runs inside a Dask worker, which gets the same messages as our own.

Dask pickles functions and classes by name. So this module's path, and the names `Parcel`, `greet`,
`features`, `serve` and `wire` in it, are part of protocol 1: other releases ask for them.
"""

import os
from dataclasses import dataclass
from typing import Any

from .protocol import exchange, wire
from .self_test import self_test

SHARE_VARIABLE = "COUNTERCHAIN_SHARE"
"""Where a Dask worker has the shared folder, if not at the same path as the coordinator."""


@dataclass(frozen=True, repr=False)
class Parcel:
    """An encoded message and its payload. Dask logs a task's arguments, so it shows neither."""

    header: bytes
    payload: bytes | None

    @classmethod
    def of(cls, message: wire.Message, payload: memoryview | None = None) -> "Parcel":
        return cls(wire.encode(message), None if payload is None else bytes(payload))

    def open(self) -> tuple[wire.Message, memoryview | None]:
        return wire.decode(self.header), None if self.payload is None else memoryview(self.payload)

    def __sizeof__(self) -> int:
        """Dask budgets its workers' memory by this."""
        return len(self.header) + len(self.payload or b"")


def greet(dask_worker: Any) -> tuple[int, str]:
    """This worker's protocol version, and the address at which it fetches its tasks."""
    self_test()
    return wire.VERSION, dask_worker.scheduler.address


def features() -> tuple[str, ...]:
    """As in a `wire.Description`. The first release lacks this function."""
    return wire.FEATURES


def serve(parcel: Parcel, share: str | None) -> Parcel:
    """Answer a `wire.Run`."""
    run, payload = parcel.open()
    assert isinstance(run, wire.Run)
    folder = share and os.environ.get(SHARE_VARIABLE, share)
    return Parcel.of(*exchange.answer(run, payload, folder))

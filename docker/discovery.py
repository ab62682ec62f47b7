"""Finds the workers through the engine's name server, however Compose has named them."""

import socket
import time
from contextlib import suppress

from counterchain.common.platform.console import say
from counterchain.common.protocol.identity import DEFAULT_PORT

_SERVICE = "worker"
_PATIENCE = 60
"""Seconds. Under Podman, nothing else waits for the workers to listen."""


def find_workers(count: int) -> list[str]:
    """`count` running containers, or as many as there are. With none, the job says what failed."""
    deadline = time.monotonic() + _PATIENCE
    while len(up := [it for it in _addresses(_SERVICE) if _listens(it)]) < count:
        if time.monotonic() > deadline:
            say("warning", f"found {len(up)} of {count} workers; see the log of `{_SERVICE}`")
            break
        time.sleep(0.5)
    return sorted(map(_name_of, up), key=lambda name: (len(name), name))[:count] or [_SERVICE]


def _addresses(name: str) -> set[str]:
    with suppress(OSError):
        return set(socket.gethostbyname_ex(name)[2])
    return set()


def _listens(address: str) -> bool:
    with suppress(OSError), socket.create_connection((address, DEFAULT_PORT), 1):
        return True
    return False


def _name_of(address: str) -> str:
    """If it can be told: a container that is started again may lose its address."""
    with suppress(OSError):
        first, others, _ = socket.gethostbyaddr(address)  # Podman gives the container's id too.
        for name in (it.partition(".")[0] for it in (first, *others)):
            if _SERVICE in name and name != _SERVICE and _addresses(name) == {address}:
                return name
    return address

"""Why a worker hangs up on handshakes, which libzmq cannot tell.

One with another key hangs up on the first message. One that is full hangs up on any connection, and
so does a tunnel with no worker behind it. A bystander, a connection that says nothing, tells which.
"""

import socket
from contextlib import suppress

from ....common.protocol.identity import split_endpoint
from ....common.protocol.names import dial
from ..scheduling.events import Failure

COPY_KEY = "it was started with another cluster's keys; copy worker.key to it again"
KEY_UNKNOWN = Failure("answered, but does not have this cluster's worker key", COPY_KEY)
FULL = Failure(
    "turns new connections away, as it does when it serves too many coordinators",
    "wait for one to end (a forwarded port with no worker behind it looks the same)",
)

_IN_A_ROW = 3  # A worker that dies hangs up once.


class HangUps:
    def __init__(self) -> None:
        self.cause: Failure | None = None
        self._count = 0
        self._bystander: socket.socket | None = None

    def add(self, endpoint: str) -> None:
        """A full worker drops its oldest idle connection first, so the verdict needs no timer."""
        self._count += 1
        if self._count == 1:
            with suppress(OSError):
                self._bystander = dial(*split_endpoint(endpoint))
        elif self._count == _IN_A_ROW:
            self.restart((self._bystander and _judge(self._bystander)) or self.cause)

    def restart(self, cause: Failure | None = None) -> None:
        if self._bystander:
            self._bystander.close()
        self.cause, self._count, self._bystander = cause, 0, None


def _judge(bystander: socket.socket) -> Failure | None:
    """None if no worker has accepted it."""
    greeting = b""
    try:
        greeting = bystander.recv(4096)
        return None if bystander.recv(1) else FULL
    except BlockingIOError:
        return KEY_UNKNOWN if greeting else None
    except ConnectionResetError:
        return FULL
    except OSError:
        return None

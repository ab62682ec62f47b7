"""Where a worker that is listed by name is just now. libzmq is only ever given IP addresses."""

import socket

from ....common.platform.limits import short_of_threads
from ....common.protocol.names import Lookup, Search
from ..scheduling.events import Failure
from ..scheduling.membership import ABSENT

_CHECK_DNS = "check the name server, or list the host by its IP address"
UNKNOWN_NAME = Failure(
    "does not resolve: no host has this name",
    'check its spelling; list an ssh alias as { address = "HOST", ssh = "ALIAS" }',
)
SLOW_NAME = Failure("does not resolve: the look-up of its name has not ended", _CHECK_DNS)
NO_THREAD = Failure(*short_of_threads("does not resolve: a look-up").args)

_LOOK_AGAIN = 2.0
_SERVER_FAILED = socket.EAI_AGAIN, socket.EAI_FAIL


def why_unresolved(lookup: Lookup) -> Failure:
    """For one that has no address, or none yet."""
    if not (error := lookup.error):
        return SLOW_NAME if lookup.started else NO_THREAD
    if isinstance(error, socket.gaierror) and error.errno not in _SERVER_FAILED:
        return UNKNOWN_NAME
    return Failure(f"does not resolve: {error.strerror}", _CHECK_DNS)


class Locator:
    """Looks a name up again and again, for as long as it is asked to."""

    def __init__(self, host: str, port: int) -> None:
        self.address: str | None = None
        """The one to dial. It stays if a later look-up fails, as the worker may still be there."""
        self.failure = SLOW_NAME
        """Why the worker is absent, as far as its name tells."""
        self.search = Search(host, port)
        self._again: float | None = None
        self._suspect = ""

    def suspect(self) -> None:
        """Another program may have answered at this address, so prefer the name's others."""
        self._suspect = self.address or ""

    def update(self, now: float) -> None:
        search = self.search
        if self._again is not None:
            if now >= self._again:
                self.search = Search(search.host, search.port, last=self._suspect)
                self._again = None
            return
        if done := search.poll():
            self._again = now + _LOOK_AGAIN
        if search.addresses:
            self.failure = ABSENT
            if search.answered or (done and self.address not in search.addresses):
                self.address = search.answered or search.addresses[0]
        elif not self.address and (done or self.failure in (SLOW_NAME, NO_THREAD)):
            self.failure = why_unresolved(search)

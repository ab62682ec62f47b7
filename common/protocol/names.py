"""From a host's name to its addresses.

A look-up can hang for minutes, and nothing interrupts it. So each gets a thread of its own, which
neither libzmq, nor a job, nor the process's exit waits for.
"""

import os
import selectors
import socket
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress

from ..platform.running_clock import RunningClock

PATIENCE = 6.0
"""Seconds for a look-up. A resolver turns to its second name server after five."""

CONNECT_SECONDS = 3.0

_HEAD_START = 0.25  # Of each address over the next, as in RFC 8305.


class Lookup:
    """A name on its way to being resolved. The results appear in its attributes."""

    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = host, port
        self.addresses: list[str] = []
        self.error: OSError | None = None
        self.started = self.done = False

    def poll(self) -> bool:
        """Start, if need be and a thread is to be had, and say whether it is done."""
        if not self.started:
            try:
                threading.Thread(target=self._run, name="look-up", daemon=True).start()
            except RuntimeError:
                return False
            self.started = True
        return self.done

    def _run(self) -> None:
        try:
            self._find()
        except OSError as error:
            self.error = error
        self.done = True

    def _find(self) -> None:
        self.addresses = _resolve(self.host)


class Search(Lookup):
    """A look-up that goes on to find an address at which the port accepts connections."""

    def __init__(self, host: str, port: int, *, always: bool = False, last: str = "") -> None:
        """A sole address is tried only `always`. One that has failed before may be tried `last`."""
        super().__init__(host, port)
        self.answered: str | None = None
        self._always, self._last = always, last

    def _find(self) -> None:
        super()._find()
        if self._always or len(self.addresses) > 1:
            in_order = sorted(self.addresses, key=lambda address: address == self._last)
            self.answered = _first_to_answer(in_order, self.port)


def wait_for(lookups: Iterable[Lookup], seconds: float = PATIENCE) -> None:
    """Give each its `seconds` to resolve, from when it gets a thread, and then let it finish."""
    waiting, clock, deadlines = list(lookups), RunningClock(), dict[Lookup, float]()
    while True:
        now = clock.read()
        before, waiting = len(waiting), [it for it in waiting if not it.poll()]
        deadlines |= {it: now + seconds for it in waiting if it.started and it not in deadlines}
        running = any(it.addresses or now < deadlines[it] for it in waiting if it.started)
        # A thread that has just ended may let another start.
        if not (running or 0 < len(waiting) < before):
            return
        time.sleep(0.002)


def is_numeric(host: str) -> bool:
    """Whether it is an IP address, and so needs no look-up."""
    with suppress(OSError):
        return bool(socket.inet_pton(family_of(host), host.partition("%")[0]))
    return False


def family_of(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def dial(address: str, port: int) -> socket.socket:
    """A plain connection to an IP address. It is not made yet, and never blocks."""
    place = socket.getaddrinfo(address.encode(), port, flags=socket.AI_NUMERICHOST)[0][4]
    connection = socket.socket(family_of(address))
    connection.setblocking(False)
    try:
        connection.connect(place)
    except BlockingIOError:
        pass
    except OSError:
        connection.close()
        raise
    return connection


def _resolve(host: str) -> list[str]:
    """IPv4 comes first, since a worker on 0.0.0.0 has nothing else."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except UnicodeError:
        raise socket.gaierror(socket.EAI_NONAME, "Not a valid name") from None
    numeric = socket.NI_NUMERICHOST | socket.NI_NUMERICSERV  # This keeps the zone of fe80::1%eth0.
    addresses = (socket.getnameinfo(place, numeric)[0] for *_, place in found)
    return sorted(dict.fromkeys(addresses), key=family_of)


def _first_to_answer(addresses: Sequence[str], port: int) -> str:
    """If none does, it raises a refusal before any other error: that shows a host that is on."""
    untried, errors, clock = list(addresses), list[OSError](), RunningClock()
    next_try = deadline = 0.0
    with selectors.DefaultSelector() as selector, ExitStack() as connections:
        while untried or (selector.get_map() and clock.now < deadline):
            if untried and (clock.now >= next_try or not selector.get_map()):
                next_try, deadline = clock.now + _HEAD_START, clock.now + CONNECT_SECONDS
                try:
                    connection = connections.enter_context(dial(address := untried.pop(0), port))
                except OSError as error:
                    errors.append(error)
                    continue
                selector.register(connection, selectors.EVENT_WRITE, (connection, address))
            for key, _ in selector.select(_HEAD_START):
                connection, address = key.data
                if not (number := connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)):
                    return str(address)
                selector.unregister(connection)
                errors.append(OSError(number, os.strerror(number)))
            clock.read()
    errors.append(TimeoutError("timed out"))
    raise min(errors, key=lambda error: not isinstance(error, ConnectionRefusedError))

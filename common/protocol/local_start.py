"""What a coordinator and a local worker tell each other before they have a connection.

The worker learns where to listen from its environment, since any user can read its arguments. It
answers on standard output, where a line of its own may follow whatever a library has printed.
"""

import json
import os
import re

from ..errors import CounterchainError
from .identity import WorkerKey

Place = str | WorkerKey
"""The path of a private socket, or else the key with which to listen on loopback."""

_VARIABLE = "COUNTERCHAIN_LISTEN"


def environment_for(place: Place) -> dict[str, str]:
    given = place if isinstance(place, str) else [it.hex() for it in (place.secret, *place.allowed)]
    return {_VARIABLE: json.dumps(given)}


def take_place() -> Place:
    if isinstance(given := json.loads(os.environ.pop(_VARIABLE)), str):
        return given
    secret, *allowed = map(bytes.fromhex, given)
    return WorkerKey(secret, frozenset(allowed))


def listening_line(endpoint: str) -> bytes:
    return f"\nlistening on {endpoint};".encode()


def endpoint_in(output: bytes) -> str | None:
    found = re.search(rb"\nlistening on (tcp://[\d.:]+);", output)
    return found[1].decode() if found else None


def failure_line(error: CounterchainError) -> bytes:
    return b"\n" + json.dumps([error.message, error.hint]).encode()


def failure_in(output: bytes) -> CounterchainError | None:
    try:
        message, hint = json.loads(output.rpartition(b"\n")[2])
    except (ValueError, TypeError):
        return None
    return CounterchainError(message, hint)

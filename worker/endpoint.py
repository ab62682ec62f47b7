"""Where `--listen HOST:PORT` means."""

import math
import socket

from ..common.errors import CounterchainError
from ..common.platform.limits import short_of_threads
from ..common.protocol import names
from ..common.protocol.identity import split_address, tcp_endpoint


def endpoint_for(listen: str) -> str:
    """A name stands for the first of its addresses that is this host's."""
    host, port = split_address(listen)
    if host == "*" or names.is_numeric(host):
        return tcp_endpoint(host, port)
    names.wait_for([lookup := names.Lookup(host, port)], math.inf)  # So that a signal gets through.
    if not lookup.started:
        raise short_of_threads("a worker")
    if lookup.error:
        raise CounterchainError(
            f"cannot find the address of {host}: {lookup.error.strerror}",
            "check its spelling, or listen on 0.0.0.0 or [::]",
        )
    return tcp_endpoint(next(filter(_is_ours, lookup.addresses), lookup.addresses[0]), port)


def _is_ours(address: str) -> bool:
    try:
        family, *_, place = socket.getaddrinfo(address, 0, flags=socket.AI_NUMERICHOST)[0]
        socket.create_server(place, family=family).close()
    except OSError:
        return False
    return True

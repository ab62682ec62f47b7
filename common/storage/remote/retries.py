"""Tries a request again while its failure may pass."""

from collections.abc import Callable
from random import uniform
from time import sleep
from typing import TypeVar

T = TypeVar("T")

PAUSES = 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 6.4
"""The most seconds before each further attempt."""
FIRST_CONTACT = 2
"""How many of them a server is worth that has never been reached."""

BUSY = frozenset({408, 429, 500, 502, 503, 504})
"""The statuses of HTTP that ask for another attempt."""


def retrying(request: Callable[[], T], retries_for: Callable[[Exception], int]) -> T:
    """`retries_for` says how many further attempts an error is worth, in all."""
    for made, pause in enumerate(PAUSES):
        try:
            return request()
        except Exception as error:
            if made >= retries_for(error):
                raise
        sleep(uniform(pause / 2, pause))
    return request()

"""What a mode would do with a message, found before anything is timed."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import cast

from ...common.modes.base import BLOCK_BYTES, Chains, Job, Mode
from ...common.modes.registry import prepare
from ...common.watcher import Watcher
from ...coordinator import AuthenticationError, Coordinator
from .throwaway import throwaway_options

_AMPLE_SIZE = 4096
"""Gives a block to every chain that a mode can have."""


class _DryJob:
    def __init__(self, size: int) -> None:
        self.size = size
        self.watcher = Watcher()
        self.width = 0.0
        self._message = memoryview(bytes(size))  # Pages that nobody reads cost nothing.

    def whole(self) -> memoryview:
        return self._message

    spooled = whole

    def chunks(self, unit: int) -> Iterator[memoryview]:
        yield self._message

    def run(self, *chains: Chains) -> None:
        self.width = max(self.width, sum(map(_width, chains)))

    def reserve(self, size: int) -> None:
        pass

    def write(self, offset: int, data: bytes | memoryview) -> None:
        pass


def _width(chains: Chains) -> float:
    if isinstance(chains.data, Iterator):
        list(chains.data)  # A mode may check its input as it passes.
    fed = _width(chains.data) if isinstance(chains.data, Chains) else 0
    return fed + (inf if chains.kernel.seek else chains.count)


def ciphers_for(mode: Mode, asked: Sequence[str]) -> tuple[list[str], list[str]]:
    """The ciphers that a mode will run over, and notes on any that were asked for in vain."""
    if not mode.keys.keys() & BLOCK_BYTES.keys():
        note = f"{mode.name} is a cipher of its own, so --cipher does not apply to it"
        return list(mode.keys), [note]
    others = [it for it in asked if it not in mode.keys]
    notes = [f"{mode.name} does not run over {it}, so that is left out" for it in others]
    return [it for it in asked if it in mode.keys], notes


def useful_processes(mode: Mode, cipher: str, size: int = _AMPLE_SIZE) -> float:
    """The most that can work at once on encrypting `size` bytes, which may be any number.

    The mode plans a job that never runs.
    Raises `CounterchainError` if the mode cannot take that size.
    """
    chosen, request = prepare(**throwaway_options(mode, cipher))
    chosen.encrypt(cast(Job, job := _DryJob(size)), request)
    return job.width


def decrypts(mode: Mode, cipher: str) -> bool:
    """Whether a message comes back. A sweep itself only encrypts."""
    message, options = bytes(range(255)) * 4, throwaway_options(mode, cipher)
    with Coordinator(threads=1) as one:
        try:
            return one.decrypt_raw(one.encrypt_raw(message, **options), **options) == message
        except AuthenticationError:
            return False

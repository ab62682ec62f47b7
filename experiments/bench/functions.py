"""The API's functions: `encrypt` against pyrage, and reading through `open`."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyrage

from ...coordinator import decrypt, encrypt
from ...coordinator import open as open_encrypted
from ..words import size_text
from .commands import compare, discarding, inputs
from .memory import lack_of_room
from .pairing import Contender, time_pairs, timed
from .rows import Comparison, Row, Skipped, require_correct
from .workspace import Workspace, run

_CALL_BYTES = 1 << 20
_PEEK_BYTES = 4000
_SMALL_FILE = 10_000_000


def python(workspace: Workspace) -> Iterator[Row]:
    """counterchain.encrypt against pyrage.encrypt, and counterchain.open against the command"""
    key, identity = os.urandom(32), pyrage.x25519.Identity.generate()
    recipients = [identity.to_public()]
    for size, calls, goal in (1000, 20, 1), (min(100_000_000, workspace.size), 1, 3):
        data = os.urandom(size)
        peer = timed(partial(pyrage.encrypt, data, recipients), calls)
        for work, call in [
            ("encrypt", partial(encrypt, data, key=key)),
            ("encrypt -r", partial(encrypt, data, recipients=recipients)),
        ]:
            require_correct(decrypt(call(), key=key, identities=[identity]) == data, work)
            pairs = time_pairs(timed(call, calls), peer, workspace.seconds)
            yield Comparison(f"{work}, {size_text(size)}", size, "pyrage", pairs, (goal,), None)

    sealed = inputs(workspace)["decrypt"]
    with open_encrypted(sealed, key=workspace.key) as ours, workspace.plaintext.open("rb") as plain:
        calls_needed = range(workspace.size // _CALL_BYTES + 2)
        same = all(ours.read(_CALL_BYTES) == plain.read(_CALL_BYTES) for _ in calls_needed)
    require_correct(same, "open")
    command = discarding(workspace.counterchain("decrypt", sealed, "--threads=1"))
    reading = timed(partial(_read_all, sealed, workspace.key))
    yield compare(workspace, "open, read", reading, "decrypt", command, 0.8)
    yield _from_the_middle(workspace)


def _read_all(path: Path, key: Path) -> None:
    with open_encrypted(path, key=key) as file:
        while file.read(_CALL_BYTES):
            pass


def _from_the_middle(workspace: Workspace) -> Row:
    size = 10 * workspace.size
    work = f"4 kB of {size_text(size)}"
    if reason := lack_of_room(workspace, 1.05 * size) if workspace.huge else "give --huge":
        return Skipped(work, reason)
    large, small = workspace.folder / "large.cc", workspace.folder / "small.cc"
    try:
        contenders = _peeking(workspace, large, size), _peeking(workspace, small, _SMALL_FILE)
        pairs = time_pairs(*contenders, workspace.seconds)
    finally:
        large.unlink(missing_ok=True)
    return Comparison(work, _PEEK_BYTES, size_text(_SMALL_FILE), pairs, (0.9,), None)


def _peeking(workspace: Workspace, sealed: Path, size: int) -> Contender:
    """Opening a file of `size` bytes, and reading from its middle."""
    with (plain := workspace.folder / "sparse").open("wb") as file:
        file.seek(size // 2)
        file.write(middle := os.urandom(_PEEK_BYTES))
        file.truncate(size)
    run(workspace.counterchain("encrypt", plain, "-o", sealed))
    plain.unlink()

    def peek() -> None:
        with open_encrypted(sealed, key=workspace.key) as file:
            file.seek(size // 2)
            require_correct(file.read(_PEEK_BYTES) == middle, "4 kB from the middle")

    return timed(peek)

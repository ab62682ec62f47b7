"""The program behind `--workers N`: a worker for its parent alone, which dies with that parent."""

import json
import os
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from ..common.errors import CounterchainError
from ..common.parcel import SHARE_VARIABLE
from ..common.platform import parent
from ..common.platform.limits import short_of_threads
from ..common.protocol import local_start
from ..common.protocol.allowance import Allowance
from ..common.protocol.identity import WorkerKey
from ..common.protocol.local_start import Place
from .server import Server


def _main(parent_id: int, threads: Allowance, place: Place) -> None:
    parent.leave_signals_to_parent()
    try:
        server = _start(parent_id, threads, place)
    except CounterchainError as error:
        if parent.has_ended(parent_id):
            _leave(place)  # The others have left already, and took the folder.
        _tell_parent(local_start.failure_line(error))
        os._exit(1)
    if isinstance(place, WorkerKey):
        _tell_parent(local_start.listening_line(server.endpoint))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # The parent reads no more until this has exited.
    server.serve()


def _tell_parent(line: bytes) -> None:
    with suppress(OSError):
        os.write(1, line)


def _start(parent_id: int, threads: Allowance, place: Place) -> Server:
    share = os.getenv(SHARE_VARIABLE) or None
    if isinstance(place, str):
        server = _on_socket(place, threads, share)
    else:
        server = _on_loopback(place, threads, share)
    try:
        threading.Thread(target=_leave_with_parent, args=[parent_id, place], daemon=True).start()
    except RuntimeError:
        raise short_of_threads("it") from None
    return server


def _on_socket(path: str, threads: Allowance, share: str | None) -> Server:
    folder = os.path.dirname(path)
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        return Server(f"ipc://{path}", None, threads, share)
    except OSError as error:
        raise CounterchainError(
            f"cannot make its socket in {os.path.dirname(folder)}: {error.strerror}",
            "free some space there, set TMPDIR to another folder, or use --threads",
        ) from None


def _on_loopback(key: WorkerKey, threads: Allowance, share: str | None) -> Server:
    try:
        return Server("tcp://127.0.0.1:*", key, threads, share)
    except OSError as error:
        raise CounterchainError(
            f"cannot listen on 127.0.0.1: {error.strerror}", "check the firewall, or use --threads"
        ) from None


def _leave_with_parent(parent_id: int, place: Place) -> NoReturn:
    while not parent.has_ended(parent_id, 1.0):
        pass
    _leave(place)


def _leave(place: Place) -> NoReturn:
    """Take every socket away, since a worker that was killed has left its own behind."""
    if isinstance(place, str):
        folder = os.path.dirname(place)
        with suppress(OSError):
            for name in os.listdir(folder):
                with suppress(OSError):
                    os.unlink(os.path.join(folder, name))
            os.rmdir(folder)
    os._exit(0)


if __name__ == "__main__":
    _main(int(sys.argv[1]), Allowance(*json.loads(sys.argv[2])), local_start.take_place())

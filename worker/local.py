"""The program behind `--workers N`: a worker on a private socket, which dies with its parent."""

import json
import os
import select
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from ..common.errors import CounterchainError
from ..common.parcel import SHARE_VARIABLE
from ..common.platform.limits import short_of_threads
from ..common.protocol.allowance import Allowance
from .server import Server


def _main(parent: int, threads: Allowance, path: str) -> None:
    try:
        server = _start(parent, threads, path)
    except CounterchainError as error:
        if os.getppid() != parent:
            _leave(path)  # The others have left already, and took the folder.
        with suppress(OSError):
            os.write(1, b"\n" + json.dumps([error.message, error.hint]).encode())
        os._exit(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # The parent reads it only once this has exited.
    server.serve()


def _start(parent: int, threads: Allowance, path: str) -> Server:
    folder = os.path.dirname(path)
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        server = Server(f"ipc://{path}", None, threads, os.getenv(SHARE_VARIABLE) or None)
    except OSError as error:
        raise CounterchainError(
            f"cannot make its socket in {os.path.dirname(folder)}: {error.strerror}",
            "free some space there, set TMPDIR to another folder, or use --threads",
        ) from None
    try:
        threading.Thread(target=_leave_with_parent, args=[parent, path], daemon=True).start()
    except RuntimeError:
        raise short_of_threads("it") from None
    return server


def _leave_with_parent(parent: int, path: str) -> NoReturn:
    """Standard input ends when the parent does, even by kill -9, unless a fork of it lives on."""
    while os.getppid() == parent and not select.select([0], [], [], 1.0)[0]:
        pass
    _leave(path)


def _leave(path: str) -> NoReturn:
    """Take every socket away, since a worker that was killed has left its own behind."""
    folder = os.path.dirname(path)
    with suppress(OSError):
        for name in os.listdir(folder):
            with suppress(OSError):
                os.unlink(os.path.join(folder, name))
        os.rmdir(folder)
    os._exit(0)


if __name__ == "__main__":
    _main(int(sys.argv[1]), Allowance(*json.loads(sys.argv[2])), os.environ["COUNTERCHAIN_SOCKET"])

"""The program behind `--workers N`: a worker on a private socket, which dies with its parent."""

import os
import select
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from .server import Server


def _main(parent: int, cores: int, path: str) -> None:
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        server = Server(f"ipc://{path}", None, cores, None)
    except Exception:
        if os.getppid() == parent:
            raise
        _leave(path)  # The others have left already, and took the folder.
    threading.Thread(target=_leave_with_parent, args=[parent, path], daemon=True).start()
    server.serve()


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
    _main(int(sys.argv[1]), int(sys.argv[2]), os.environ["COUNTERCHAIN_SOCKET"])

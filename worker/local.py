"""The program behind `--workers N`: a worker on a private socket, which dies with its parent."""

import os
import sys
import threading
from contextlib import suppress

from .server import Server


def _leave_with_parent(path: str) -> None:
    """Standard input ends when the parent does, even by kill -9."""
    os.read(0, 1)
    with suppress(OSError):
        os.unlink(path)
        os.rmdir(os.path.dirname(path))
    os._exit(0)


if __name__ == "__main__":
    path, cores = sys.argv[1:]
    server = Server(f"ipc://{path}", None, int(cores), None)
    threading.Thread(target=_leave_with_parent, args=[path], daemon=True).start()
    server.serve()

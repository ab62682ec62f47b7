"""A pipe by which one thread wakes another from polling sockets."""

import io
import os
import sys


def wake_up_pipe() -> tuple[io.RawIOBase, io.RawIOBase]:
    """The end to poll and read, and the end to write, which drops a write rather than block."""
    if sys.platform == "win32":  # It polls nothing but sockets.
        import socket

        near, far = socket.socketpair()
        with near, far:  # They stay open for as long as their files do.
            far.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            far.setblocking(False)
            return near.makefile("rb", 0), far.makefile("wb", 0)
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    return io.FileIO(reader), io.FileIO(writer, "w")

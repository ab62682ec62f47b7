"""A minimal pyzmq worker: a program that sends back each frame, uncopied."""

import os
import sys
import threading

import zmq

from ...common.protocol.sockets import recycle_frames


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    recycle_frames()
    socket = zmq.Context().socket(zmq.DEALER)
    socket.bind(sys.argv[1])
    while True:
        socket.send(socket.recv(copy=False), copy=False)

"""A minimal pyzmq worker: a program that sends back each frame, uncopied.

It prints where it listens, and over TCP, where it speaks CURVE, its public key.
"""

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
    socket, public = zmq.Context().socket(zmq.DEALER), b""
    if sys.argv[1].startswith("tcp:"):
        public, socket.curve_secretkey = zmq.curve_keypair()
        socket.curve_server = True
    socket.bind(sys.argv[1])
    print(socket.getsockopt_string(zmq.LAST_ENDPOINT), public.decode(), flush=True)
    while True:
        socket.send(socket.recv(copy=False), copy=False)

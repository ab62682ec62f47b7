"""How the ZeroMQ transport sets up its sockets."""

from contextlib import closing

from counterchain.common.protocol.allowance import Allowance
from counterchain.common.protocol.identity import Address, ClientKey, new_secret, public_of
from counterchain.coordinator.runtime.transports.connection import Connection
from counterchain.coordinator.runtime.transports.zeromq import ZeroMQ


def test_curve_connections_are_dealt_to_the_io_threads_in_turn(monkeypatch):
    monkeypatch.setattr(Connection, "_dial", lambda *_: None)
    key = ClientKey(new_secret(), public_of(new_secret()))
    addresses = [Address(str(port), f"tcp://127.0.0.1:{port}", key) for port in range(1, 6)]
    with closing(ZeroMQ(addresses, Allowance(tasks=0, io=3))) as transport:
        assert [it.socket.affinity for it in transport.connections] == [1, 2, 4, 1, 2]

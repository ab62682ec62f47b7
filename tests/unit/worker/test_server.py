"""The server's loop, a step at a time."""

import zmq
from counterchain.common.protocol import exchange, wire
from counterchain.common.protocol.allowance import Allowance
from counterchain.common.protocol.identity import WorkerKey, new_secret, public_of
from counterchain.common.protocol.sockets import send
from counterchain.worker.server import Server
from support.jobs import small_task


def test_a_ping_that_overtakes_the_news_of_its_connection_is_answered_and_a_task_is_not():
    ours, theirs = new_secret(), new_secret()
    key = WorkerKey(theirs, frozenset([public_of(ours)]))
    server = Server("tcp://127.0.0.1:*", key, Allowance(), None)
    server._clients.update = lambda: None
    context = server._socket.context
    try:
        client = context.socket(zmq.DEALER)
        client.curve_secretkey, client.curve_publickey = ours, public_of(ours)
        client.curve_serverkey, client.rcvtimeo = public_of(theirs), 10_000
        client.connect(server.endpoint)
        run, payload = exchange.encode_task(small_task(64), 1)
        send(client, wire.encode(run), payload)
        send(client, wire.encode(wire.Ping(7)), None)
        poller = zmq.Poller()
        for source in (*server._handlers, client):
            poller.register(source, zmq.POLLIN)
        while client not in (ready := dict(poller.poll(10_000))):
            assert ready
            for source in ready:
                if source is server._clients.monitor.socket:
                    source.recv_multipart()
                else:
                    server._handlers[source]()
        pong = wire.decode(client.recv())
        assert (type(pong), pong.serial, pong.received) == (wire.Pong, 7, 0)
    finally:
        context.destroy(linger=0)
        server._woken.close()
        server._waker.close()

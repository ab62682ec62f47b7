"""Clients that misbehave, against a worker of our own on loopback, which must go on serving."""

import os
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest
import zmq
from counterchain.common.platform.limits import allow_open_files
from counterchain.common.protocol import exchange, wire
from counterchain.common.protocol.identity import new_secret
from counterchain.common.protocol.sockets import Monitor
from counterchain.coordinator.deploy.preflight import examine
from counterchain.coordinator.runtime.cluster import Cluster
from counterchain.coordinator.runtime.transports.hang_ups import FULL
from counterchain.worker.clients import MAX_CONNECTIONS, MAX_STRANGERS
from counterchain.worker.memory import memory_limit
from support.commands import wait_until
from support.hosts import Hosts
from support.jobs import check_job, connect, megabytes, needs_proc, small_task
from support.links import dial

pytestmark = needs_proc

PING = wire.encode(wire.Ping(1))
LARGEST = 4 << 20
GREETING = b"\xff" + bytes(8) + b"\x7f\x03\x01" + b"CURVE".ljust(52, b"\0")


@pytest.fixture
def hosts(tmp_path):
    with Hosts(tmp_path, 1, "--threads", "1") as hosts:
        yield hosts


@pytest.fixture
def worker(hosts):
    return hosts.processes[0]


@pytest.fixture
def honest(hosts):
    """A coordinator that was there first, and must be served afterwards."""
    with connect(hosts.cluster_file) as cluster:
        yield cluster
        check_job(cluster)


@pytest.fixture
def context():
    context = zmq.Context()
    yield context
    context.destroy(linger=0)


def status(cluster):
    return cluster.members(30)[0].status


def order(id, size=16, hold=0.0):
    run, payload = exchange.encode_task(small_task(size), id)
    return [wire.encode(run._replace(hold=float(hold))), payload]


def first_event(monitor):
    assert monitor.socket.poll(30_000)
    return next(monitor.events())[0]


def test_an_unlisted_client_is_refused(hosts, honest, context):
    client = dial(context, hosts, secret=new_secret())
    client.disconnect(endpoint := client.last_endpoint.decode())  # So as to watch from the start.
    monitor = Monitor(client, zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_SUCCEEDED)
    client.connect(endpoint)
    with suppress(zmq.Again):  # It may have been refused already.
        client.send_multipart(order(1), zmq.DONTWAIT)
    assert first_event(monitor) == zmq.EVENT_HANDSHAKE_FAILED_AUTH
    assert status(honest).received == 0


def test_a_client_without_curve_is_refused(hosts, honest, context):
    client = context.socket(zmq.DEALER)
    client.linger = 0
    monitor = Monitor(client, zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_SUCCEEDED)
    client.connect(f"tcp://127.0.0.1:{hosts.ports[0]}")
    client.send_multipart(order(1))
    assert first_event(monitor) == zmq.EVENT_DISCONNECTED
    assert status(honest).received == 0


def test_garbage_on_the_port_is_hung_up_on(hosts, honest):
    draw = random.Random(0).randbytes
    huge = GREETING + b"\x06" + (1 << 40).to_bytes(8)
    starts = b"", b"GET / HTTP/1.1\r\n\r\n", GREETING[:10], GREETING, GREETING + b"\x04\x20", huge
    for start in starts * 10:
        with socket.create_connection(("127.0.0.1", hosts.ports[0]), 30) as stranger:
            stranger.sendall(start + draw(2000))
            with suppress(ConnectionError):
                while stranger.recv(4096):
                    pass
    assert status(honest).received == 0


def test_garbage_from_a_listed_client_is_refused_in_words(hosts, honest, context):
    client = dial(context, hosts)
    for frames in [b""], [b"\xc1"], [bytes(LARGEST)], [PING] * 3, [wire.encode(wire.Busy(1))]:
        client.send_multipart(frames)
        assert wire.decode(client.recv()).reason.startswith("the client sent")


def test_an_oversized_frame_ends_its_connection(hosts, worker, honest, context):
    client, before = dial(context, hosts), megabytes(worker, "VmHWM")
    monitor = Monitor(client, zmq.EVENT_DISCONNECTED)
    client.send_multipart([order(1)[0], bytes(64 << 20)])
    assert first_event(monitor) == zmq.EVENT_DISCONNECTED
    assert status(honest).received == 0
    assert megabytes(worker, "VmHWM") < before + 16


@pytest.mark.parametrize("reads", [True, False], ids=["a flood", "never reads"])
def test_one_client_sending_400_mb_is_held_back(hosts, worker, honest, context, reads):
    def flood():
        with dial(context, hosts, sndhwm=2, rcvhwm=1000 if reads else 1) as client:
            for id in range(100):
                client.send_multipart(order(id, LARGEST), copy=False)
            for id in range(100, 200):
                client.send_multipart(order(id, hold=0.1))
            while reads and not isinstance(wire.decode(client.recv_multipart()[0]), wire.Busy):
                pass
            return megabytes(worker, "VmHWM")

    with ThreadPoolExecutor() as pool:
        flooding, served = pool.submit(flood), 0
        while not flooding.done():
            served += len(check_job(honest, 70_000))
        print(f"peak {flooding.result():.0f} MB, {served} honest tasks meanwhile")
        assert flooding.result() < 250
        assert served > 1


def test_an_endless_message_restarts_the_worker(hosts, worker, honest, context):
    client, frame, peak = dial(context, hosts, reconnect_ivl=-1), bytes(LARGEST), 0
    # libzmq sends only whole messages, so this one merely ends well past the limit.
    client.send_multipart([frame] * 400, copy=False)
    os.set_blocking(worker.stderr.fileno(), False)

    def warning():
        nonlocal peak
        peak = max(peak, megabytes(worker, "VmHWM"))
        return worker.stderr.readline()

    assert b"restarting" in wait_until(warning, 90)
    print(f"peak {peak:.0f} MB")
    assert peak < (memory_limit(1) >> 20) + 200
    wait_until(lambda: megabytes(worker) < 100)
    assert worker.poll() is None


def test_many_strangers_with_half_a_handshake_each_are_bounded(hosts, worker, honest):
    most_of_a_frame = GREETING + b"\x06" + LARGEST.to_bytes(8) + b"?" * (LARGEST - 1)
    with ExitStack() as stack:
        for _ in range(300):
            stranger = socket.create_connection(("127.0.0.1", hosts.ports[0]), 30)
            with suppress(ConnectionError):
                stack.enter_context(stranger).sendall(most_of_a_frame)
        assert {result.attempts for result in check_job(honest)} == {1}
        with connect(hosts.cluster_file) as newcomer:
            check_job(newcomer)
        print(f"peak {megabytes(worker, 'VmHWM'):.0f} MB")
        assert megabytes(worker, "VmHWM") < 100 + 5 * MAX_STRANGERS
        assert len(os.listdir(f"/proc/{worker.pid}/fd")) < MAX_STRANGERS + 30
        assert status(honest).received > 20, "the worker restarted"


@pytest.mark.parametrize(("release", "places"), [("new", MAX_CONNECTIONS), ("old", 64)])
def test_a_coordinator_past_the_last_place_is_told_so_and_waits(
    request, tmp_path, context, release, places
):
    hosts, clients = Hosts(tmp_path, 1), []
    options = "--listen", f"127.0.0.1:{hosts.ports[0]}", "--key", hosts.cluster.worker_key_path
    allow_open_files(8 * places)

    def ping(client):
        wait_until(lambda: client.send(PING) or client.poll(2000))
        client.recv()

    def is_full():
        """A ping may overtake the news of its connection, and then earns it no place."""
        for client in clients:
            ping(client)
        return [it.state for it in examine(hosts.cluster, thorough=False)] == ["full"]

    with request.getfixturevalue(release).worker(*options):
        for _ in range(places):
            clients.append(dial(context, hosts))
            ping(clients[-1])
        wait_until(is_full)
        with closing(Cluster.dial(hosts.cluster.addresses())) as surplus:
            wait_until(lambda: surplus.wait_for(1, 0.1) or surplus.members()[0].failure == FULL)
            assert not surplus.executor.up
            assert not surplus.executor.peers[0].failed
            clients.pop().close()
            check_job(surplus)


def test_a_vanished_clients_queued_tasks_are_dropped(hosts, context):
    with connect(hosts.cluster_file) as cluster:
        with dial(context, hosts) as client:
            for id in range(4):
                client.send_multipart(order(id, hold=100))
            wait_until(lambda: status(cluster).tasks == 4)
        wait_until(lambda: status(cluster).tasks == 1)

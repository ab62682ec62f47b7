"""A coordinator and real workers on loopback. tests/system has the faults that take long."""

import errno
import socket
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import zmq
from counterchain import Coordinator
from counterchain.common.errors import ClusterError
from counterchain.common.formats.cluster_file import read_cluster_file
from counterchain.common.kernels import Kernel
from counterchain.common.protocol.identity import new_secret, public_of
from counterchain.coordinator.deploy.preflight import examine
from counterchain.coordinator.runtime.cluster import Cluster
from counterchain.coordinator.runtime.scheduling.events import Disconnected
from counterchain.coordinator.runtime.transports import connection
from support.commands import fail, wait_until
from support.hosts import Hosts, free_ports
from support.jobs import Record, check_job, connect, finish, small_task
from support.links import TRICKS, Proxy, Tamperer, listing


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with Hosts(tmp_path_factory.mktemp("hosts"), 2, "--threads", "1") as hosts:
        yield hosts


def test_members_tell_of_themselves_and_of_other_clients(hosts):
    with connect(hosts.cluster_file) as ours, connect(hosts.cluster_file) as theirs:
        before = ours.members(30)
        finish(ours, small_task(), pin=0)
        assert finish(theirs, small_task(), pin=1).worker == before[1].name
        after = ours.members(30)
        assert [(member.index, member.status.cores) for member in after] == [(0, 1), (1, 1)]
        assert [new.others - old.others for old, new in zip(before, after, strict=True)] == [0, 1]


def test_a_probe_times_its_link(hosts):
    with Proxy(hosts.ports[0], 8e6) as proxy, connect(listing(hosts, [proxy.port])) as cluster:
        assert cluster.links([0], up_bytes=50_000) > 0.05
        assert cluster.links([0, 0], down_bytes=50_000) > 0.1
        proxy.cut()
        proxy.reset()
        with pytest.raises(ClusterError, match="dropped its connection"):
            cluster.links([0])


@pytest.mark.parametrize("trick", ["doubled", "cut short", "another version", "too short"])
def test_a_lone_workers_bad_reply_is_survived(hosts, trick):
    with Tamperer(hosts) as tamperer, connect(listing(hosts, [tamperer.port])) as cluster:
        tamperer.tricks.append(TRICKS[trick])
        assert max(o.attempts for o in check_job(cluster)) == (1 if trick == "doubled" else 2)


def test_a_worker_whose_replies_are_all_bad_is_named(hosts):
    with Tamperer(hosts) as tamperer, connect(listing(hosts, [tamperer.port])) as cluster:
        tamperer.tricks.extend([TRICKS["too long"]] * 100)
        with pytest.raises(ClusterError, match=f"{tamperer.port}.* a reply of the wrong size"):
            check_job(cluster)
        tamperer.tricks.clear()
        check_job(cluster)


def test_a_task_that_no_worker_can_do_fails_in_their_words(hosts):
    task = small_task()
    task.kernel = Kernel("ctr", "aes", bytes(16), "abacus")
    with connect(hosts.cluster_file) as cluster:
        with pytest.raises(ClusterError, match=r"no worker can do the job:\n.*refused: .*abacus"):
            finish(cluster, task)
        check_job(cluster)


@pytest.mark.usefixtures("patient")
def test_a_lost_worker_is_reported_once_and_its_pinned_tasks_fail(hosts):
    record = Record()
    with (
        Proxy(hosts.ports[1]) as proxy,
        connect(listing(hosts, [hosts.ports[0], proxy.port]), record) as cluster,
    ):
        proxy.cut()
        proxy.reset()
        with pytest.raises(ClusterError, match=f"{proxy.port}.* dropped its connection"):
            finish(cluster, small_task(), pin=1)
        assert len(record.warnings) == 1
        assert len({result.worker for result in check_job(cluster)}) == 1
        proxy.restore()
        assert cluster.wait_for(2, 30)
        assert len({result.worker for result in check_job(cluster)}) == 2


def test_each_reason_for_not_connecting_is_told_from_the_others(hosts, monkeypatch):
    monkeypatch.setattr(connection, "_HANDSHAKE", 1.0)
    good = hosts.cluster.addresses()[0]

    def at(port):
        return good._replace(endpoint=f"tcp://127.0.0.1:{port}")

    with ExitStack() as stack:
        newer = stack.enter_context(Tamperer(hosts, version=2))
        mute = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        cases = {
            "": good,
            "does not answer": at(free_ports(1)[0]),
            "accepts connections but says nothing": at(mute.getsockname()[1]),
            "speaks protocol version 2, not 1": at(newer.port),
            "answered, but refused this coordinator's key": good._replace(
                key=good.key._replace(secret=new_secret())
            ),
            "answered, but does not have this cluster's worker key": good._replace(
                key=good.key._replace(worker_public=public_of(new_secret()))
            ),
        }
        cluster = stack.enter_context(closing(Cluster.dial(list(cases.values()))))

        def reasons():
            cluster.wait_for(2, 0.1)
            return [member.failure.reason if member.failure else "" for member in cluster.members()]

        wait_until(lambda: reasons() == list(cases))


def hear(monkeypatch, hosts, script):
    """What a connection makes of some events, each given with the seconds since the one before."""
    with closing(Cluster.dial(hosts.cluster.addresses()[:1])) as cluster:
        (first,), now, news = cluster.executor.transport.connections, time.time(), []
        for gap, event in script:
            now += gap
            with monkeypatch.context() as patch:
                patch.setattr(time, "time", lambda now=now: now)
                first._clock.read()
            first.monitor.events = lambda event=event: [(event, errno.EAGAIN)] if event else []
            news += first.news()
    return [event.failure.reason for event in news if isinstance(event, Disconnected)]


BEGUN, FAILED = zmq.EVENT_CONNECTED, zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
UP, DOWN = zmq.EVENT_HANDSHAKE_SUCCEEDED, zmq.EVENT_DISCONNECTED
SECOND = [(0.5, None)] * 2
SCRIPTS = {
    "a hang-up": ([(0, BEGUN), (0.1, FAILED)], [connection.DROPPED.reason]),
    "a timeout": ([(0, BEGUN), *5 * SECOND, (0, FAILED)], [connection.STUCK.reason]),
    "suspended in a handshake": ([(0, BEGUN), (60, FAILED)], []),
    "its timer fires later": ([(0, BEGUN), (60, None), (0.1, FAILED)], []),
    "a timeout after that": (
        [(60, BEGUN), (0, FAILED), (0.2, BEGUN), *5 * SECOND, (0, FAILED)],
        [connection.STUCK.reason],
    ),
    "a dropped connection": ([(0, UP), *SECOND, (0, DOWN)], [connection.DROPPED.reason]),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_worker_is_blamed_only_for_what_it_did(monkeypatch, hosts, name):
    script, reasons = SCRIPTS[name]
    assert hear(monkeypatch, hosts, script) == reasons


def test_a_port_forwarded_to_nothing_is_not_taken_for_a_wrong_key(hosts):
    with Proxy(free_ports(1)[0]) as proxy:
        (health,) = examine(read_cluster_file(listing(hosts, [proxy.port])), thorough=False)
    assert "a forwarded port with no worker" in health.failure.hint
    assert "key" not in health.failure.reason


def test_the_wrong_clusters_file_fails_with_a_hint_and_no_output(hosts, tmp_path, key_file):
    stranger = listing(Hosts(tmp_path / "other", 1), hosts.ports)
    said = fail("encrypt", "-k", key_file, "--cluster", stranger, "-o", tmp_path / "out")
    assert said.count("does not have this cluster's worker key") == 2
    assert "copy worker.key to it again" in said
    assert not Path(tmp_path, "out").exists()


@pytest.mark.filterwarnings("ignore:worker .* going on without it")
def test_a_worker_with_two_addresses_outlasts_restarts_and_the_loss_of_either(tmp_path):
    def job():
        assert len(coordinator.encrypt_raw(bytes(100), mode="cc", key=bytes(16))) == 144

    with (
        Hosts(tmp_path, 1) as hosts,
        Proxy(hosts.ports[0]) as a,
        Proxy(hosts.ports[0]) as b,
        Coordinator(cluster=listing(hosts, [a.port, b.port])) as coordinator,
    ):
        for _ in range(3):
            hosts.kill(0)
            hosts.start(0)
            job()
        for proxy in a, b:
            proxy.cut()
            proxy.reset()
            job()
            proxy.restore()

"""Workers that are listed by name, with a made-up resolver. tests/system has the real one."""

import socket
import threading
from contextlib import closing, contextmanager

import pytest
from counterchain.common.errors import ClusterError, CounterchainError
from counterchain.common.formats.cluster_file import parse_hosts
from counterchain.common.protocol import names
from counterchain.coordinator.deploy.preflight import examine
from counterchain.coordinator.runtime.cluster import Cluster
from counterchain.coordinator.runtime.transports import locator
from counterchain.worker.endpoint import endpoint_for
from support.commands import wait_until
from support.hosts import Hosts
from support.jobs import Record, check_job, needs_proc

pytestmark = needs_proc  # Only Linux has all of 127.0.0.0/8.

HANGS = object()


@pytest.fixture(autouse=True)
def zone(monkeypatch):
    """Each name's addresses, or the error for it, or `HANGS`."""
    zone, real, ended = {}, socket.getaddrinfo, threading.Event()

    def getaddrinfo(host, port, *arguments, **options):
        if isinstance(host, bytes) or names.is_numeric(host):
            return real(host, port, *arguments, **options)
        if zone.get(host) is HANGS:
            ended.wait()
        if not isinstance(found := zone.get(host, socket.EAI_NONAME), list):
            raise socket.gaierror(found, "the server failed")
        return [entry for it in found for entry in real(it, port, *arguments, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(locator, "_LOOK_AGAIN", 0.1)
    monkeypatch.setattr(names.wait_for, "__defaults__", (1.0,))
    yield zone
    ended.set()


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with Hosts(tmp_path_factory.mktemp("hosts"), 1, "--threads=1") as hosts:
        yield hosts


def named(hosts, *listed):
    return hosts.cluster._replace(hosts=parse_hosts(f"{it}:{hosts.ports[0]}" for it in listed))


def dial(listing, watcher=None):
    return closing(Cluster.dial(listing.addresses(), watcher))


@contextmanager
def black_hole(address, port):
    """With its queue full, a server drops connections without a word, as a firewall does."""
    with (
        socket.create_server((address, port), backlog=0),
        socket.create_connection((address, port)),
    ):
        yield


def test_the_one_address_that_answers_is_found(hosts, zone):
    zone["lab"] = ["127.0.0.2", "127.0.0.3", "127.0.0.1", "127.0.0.4"]
    with black_hole("127.0.0.2", hosts.ports[0]), dial(named(hosts, "lab")) as cluster:
        check_job(cluster.executor.ready(30))
        assert [it.state for it in examine(named(hosts, "lab"), thorough=False)] == ["up"]


def test_another_program_at_one_address_is_passed_over(hosts, zone, monkeypatch):
    monkeypatch.setattr("counterchain.coordinator.runtime.transports.connection._HANDSHAKE", 0.5)
    zone["lab"] = ["127.0.0.2", "127.0.0.1"]
    with socket.create_server(("127.0.0.2", hosts.ports[0])), dial(named(hosts, "lab")) as cluster:
        assert cluster.wait_for(1, 30)


def test_slow_names_hold_up_no_other(hosts, zone):
    slow = [f"slow-{number}" for number in range(100)]
    zone |= dict.fromkeys(slow, HANGS) | {"lab": ["127.0.0.1"]}
    listing, record = named(hosts, *slow, "lab"), Record()
    with dial(listing, record) as cluster:
        check_job(cluster.executor.ready(30))
    assert sum("the look-up of its name has not ended" in it for it in record.warnings) == 100
    *others, last = examine(listing, thorough=False)
    assert {(it.state, it.failure) for it in others} == {("unreachable", locator.SLOW_NAME)}
    assert last.state == "up"


@pytest.mark.parametrize(
    ("error", "words"),
    [(socket.EAI_NONAME, "no host has this name"), (socket.EAI_AGAIN, "the server failed")],
)
def test_a_name_that_does_not_resolve_is_reported_as_that(hosts, zone, error, words):
    zone["lab"] = error
    (health,) = examine(named(hosts, "lab"), thorough=False)
    assert health.failure.reason == f"does not resolve: {words}"
    with pytest.raises(ClusterError, match=f"lab.* does not resolve: {words}"):
        Cluster.dial(named(hosts, "lab").addresses()).executor.ready(1)


def test_a_name_is_followed_as_it_appears_moves_and_vanishes(tmp_path, zone):
    def reason():
        cluster.wait_for(2, 0.05)
        return (failure := cluster.members()[0].failure) and failure.reason

    with Hosts(tmp_path, 1) as hosts, dial(named(hosts, "lab")) as cluster:
        wait_until(lambda: reason() == locator.UNKNOWN_NAME.reason)
        zone["lab"] = ["127.0.0.2"]
        wait_until(lambda: reason() == "does not answer")
        zone["lab"] = ["127.0.0.1"]
        wait_until(lambda: not reason())
        del zone["lab"]
        hosts.kill(0)
        wait_until(reason)
        hosts.start(0)
        check_job(cluster)


def test_a_worker_listens_on_the_first_of_a_names_addresses_that_is_its_own(zone):
    zone["lab"] = ["192.0.2.77", "127.0.0.2", "127.0.0.3"]
    assert endpoint_for("lab:7") == "tcp://127.0.0.2:7"
    with pytest.raises(CounterchainError, match="cannot find the address of other"):
        endpoint_for("other:7")

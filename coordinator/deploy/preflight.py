"""Whether each listed worker is fit for a job and, if it is not, exactly why."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from enum import StrEnum

from ...common.errors import CounterchainError
from ...common.formats.cluster_file import ClusterFile, Host
from ...common.kernels import Kernel
from ...common.platform.limits import short_of_threads
from ...common.platform.running_clock import RunningClock
from ...common.protocol import names
from ...common.protocol.identity import Address, tcp_endpoint
from ...common.protocol.wire import Pong
from ...common.tasks import Task
from ...common.version import VERSION
from ..runtime.cluster import Cluster, Member
from ..runtime.executor import Placement
from ..runtime.scheduling.events import Duplicate, Failure, OtherProtocol
from ..runtime.transports import connection, hang_ups
from ..runtime.transports.locator import why_unresolved
from ..runtime.transports.zeromq import raise_file_limit
from .bandwidth import Link, measure_link

_HANDSHAKE_SECONDS = 7
_START = "run `counterchain cluster start`"

# The first two blocks of CBC-AES256 in NIST SP 800-38A, F.2.5.
_KEY = bytes.fromhex("603deb1015ca71be2b73aef0857d77811f352c073b6108d72d9810a30914dff4")
_IV = bytes(range(16))
_PLAINTEXT = bytes.fromhex("6bc1bee22e409f96e93d7e117393172aae2d8a571e03ac9c9eb76fac45af8e51")
_CIPHERTEXT = bytes.fromhex("f58c4c04d6e5f1ba779eabfb5f7bfbd69cfc4e967edb808d679f777bc6702c7d")
_LANES = 16  # So that the interleaved code runs, as it does in real jobs.


class State(StrEnum):
    UP = "up"
    UNREACHABLE = "unreachable"
    STOPPED = "stopped"
    SILENT = "silent"
    FULL = "full"
    WRONG_KEY = "wrong key"
    WRONG_VERSION = "wrong version"
    DUPLICATE = "duplicate"
    FAULTY = "faulty"


@dataclass(frozen=True)
class Health:
    name: str
    state: State
    failure: Failure | None = None
    status: Pong | None = None
    link: Link | None = None
    """Present once the worker has passed its known-answer test."""


def examine(listing: ClusterFile, *, thorough: bool) -> Iterator[Health]:
    """Each worker in turn. To be `thorough` is also to test its cipher and measure its link."""
    raise_file_limit(len(listing.hosts))
    searches = [names.Search(host.host, host.port, always=True) for host in listing.hosts]
    names.wait_for(searches)
    if searches and not any(search.started for search in searches):
        raise short_of_threads("reaching a worker")
    found = [_find(listing, *each) for each in zip(listing.hosts, searches, strict=True)]
    listening = [it for it in found if isinstance(it, Address)]
    if not listening:
        yield from (it for it in found if isinstance(it, Health))
        return
    with closing(Cluster.dial(listening)) as cluster:
        members = iter(_settled_members(cluster))
        for it in found:
            if isinstance(it, Health):
                yield it
                continue
            health = _judge(member := next(members))
            yield _test(cluster, member, health) if thorough and not health.failure else health


def _find(listing: ClusterFile, host: Host, search: names.Search) -> Address | Health:
    """ZeroMQ retries in silence. A plain connection tells a dead host from a closed port."""
    if search.answered:
        return Address(host.name, tcp_endpoint(search.answered, host.port), listing.key)
    if not (search.addresses and (error := search.error)):
        return Health(host.name, State.UNREACHABLE, why_unresolved(search))
    if isinstance(error, ConnectionRefusedError):
        failure = Failure(f"the host is on, but nothing listens on port {host.port}", _START)
        return Health(host.name, State.STOPPED, failure)
    reason = f"cannot be reached: {error.strerror or error}"
    hint = f"check that the host is on, and that its firewall opens TCP port {host.port}"
    return Health(host.name, State.UNREACHABLE, Failure(reason, hint))


def _settled_members(cluster: Cluster) -> list[Member]:
    clock = RunningClock()
    while True:
        members = cluster.members()
        silent = (member for member in members if _judge(member).state == State.SILENT)
        if clock.read() > _HANDSHAKE_SECONDS or all(m.failure == connection.STUCK for m in silent):
            return members
        cluster.wait_for(len(members), 0.2)


def _judge(member: Member) -> Health:
    name, failure, status = member.name, member.failure, member.status
    if failure in (connection.KEY_REFUSED, hang_ups.KEY_UNKNOWN):
        return Health(name, State.WRONG_KEY, failure)
    if failure == hang_ups.FULL:
        return Health(name, State.FULL, failure)
    if isinstance(failure, OtherProtocol):
        return Health(name, State.WRONG_VERSION, failure)
    if isinstance(failure, Duplicate):
        return Health(name, State.DUPLICATE, failure, status)
    if failure or not status:
        return Health(name, State.SILENT, connection.STUCK)
    if status.release != VERSION:
        failure = Failure(f"runs counterchain {status.release}, and this is {VERSION}", _START)
        return Health(name, State.WRONG_VERSION, failure, status)
    return Health(name, State.UP, None, status)


def _test(cluster: Cluster, member: Member, health: Health) -> Health:
    try:
        if _passes_known_answers(cluster, member.index):
            return replace(health, link=measure_link(cluster, [member.index]))
        failure = Failure("gave a wrong answer to a NIST test vector", "do not use this host")
    except CounterchainError as error:
        failure = Failure(f"failed its test: {error.message}", error.hint)
    return replace(health, state=State.FAULTY, failure=failure)


def _passes_known_answers(cluster: Cluster, index: int) -> bool:
    def run(kernel: str, data: bytes) -> bytes:
        lanes = _IV * _LANES, (memoryview(data * _LANES),), len(data)
        session = cluster.executor.session()
        try:
            task = Task(Kernel(kernel, "aes", _KEY), *lanes, range(_LANES))
            session.submit([task], Placement(pin=index))
            [(_, result)] = session.collect(wait=True)
        finally:
            session.end()
        return bytes(result.output or b"")

    return (
        run("cbc-encrypt", _PLAINTEXT) == _CIPHERTEXT * _LANES
        and run("cbc-decrypt", _CIPHERTEXT) == _PLAINTEXT * _LANES
    )

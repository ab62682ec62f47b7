"""Whether each listed worker is fit for a job and, if it is not, exactly why."""

import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from enum import StrEnum

from ...common.errors import CounterchainError
from ...common.formats.cluster_file import ClusterFile, Host
from ...common.kernels import Kernel
from ...common.protocol.wire import Pong
from ...common.tasks import Task
from ...common.version import VERSION
from ..runtime.cluster import Cluster, Member
from ..runtime.executor import Placement
from ..runtime.scheduling.events import Failure, OtherProtocol
from ..runtime.transports import connection
from .bandwidth import Link, measure_link

_CONNECT_SECONDS = 3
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
    WRONG_KEY = "wrong key"
    WRONG_VERSION = "wrong version"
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
    with ThreadPoolExecutor(64) as pool:
        refusals = list(pool.map(_try_port, listing.hosts))
    listening = [a for a, no in zip(listing.addresses(), refusals, strict=True) if not no]
    if not listening:
        yield from filter(None, refusals)
        return
    with closing(Cluster.dial(listening)) as cluster:
        members = iter(_settled_members(cluster))
        for refusal in refusals:
            if refusal:
                yield refusal
                continue
            health = _judge(member := next(members))
            yield _test(cluster, member, health) if thorough and not health.failure else health


def _try_port(host: Host) -> Health | None:
    """ZeroMQ retries in silence. A plain connection tells a dead host from a closed port."""
    try:
        socket.create_connection((host.host, host.port), _CONNECT_SECONDS).close()
    except ConnectionRefusedError:
        failure = Failure(f"the host is on, but nothing listens on port {host.port}", _START)
        return Health(host.name, State.STOPPED, failure)
    except (socket.gaierror, UnicodeError):
        hint = 'check its spelling; list an ssh alias as { address = "HOST", ssh = "ALIAS" }'
        return Health(host.name, State.UNREACHABLE, Failure("no host has this name", hint))
    except OSError as error:
        reason = f"cannot be reached: {error.strerror or error}"
        hint = f"check that the host is on, and that its firewall opens TCP port {host.port}"
        return Health(host.name, State.UNREACHABLE, Failure(reason, hint))
    return None


def _settled_members(cluster: Cluster) -> list[Member]:
    deadline = time.monotonic() + _HANDSHAKE_SECONDS
    while True:
        members = cluster.members()
        silent = (member for member in members if _judge(member).state == State.SILENT)
        if time.monotonic() > deadline or all(m.failure == connection.STUCK for m in silent):
            return members
        cluster.wait_for(len(members), 0.2)


def _judge(member: Member) -> Health:
    name, failure, status = member.name, member.failure, member.status
    if failure in (connection.KEY_REFUSED, connection.KEY_UNKNOWN):
        return Health(name, State.WRONG_KEY, failure)
    if isinstance(failure, OtherProtocol):
        return Health(name, State.WRONG_VERSION, failure)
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

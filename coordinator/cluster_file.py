"""cluster.toml: a cluster's hosts, and the key with which a coordinator reaches them."""

import json
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..common import identity
from ..common.errors import CounterchainError, trying_to
from ..common.identity import ClientKey, WorkerKey
from ..common.keys import Path, create_private
from .executors.connection import Address

VERSION = 1
MAX_HOSTS = 1024
_USER_AND_HOST = re.compile(r"(?:\w[\w.$-]*@)?[\w:][\w.:%-]*", re.ASCII)


class Host(NamedTuple):
    host: str
    port: int
    ssh: str
    """What to give `ssh`: the host, and perhaps a user."""

    @property
    def name(self) -> str:
        return self.host if self.port == identity.DEFAULT_PORT else f"{self.host}:{self.port}"


class ClusterFile(NamedTuple):
    path: str
    hosts: list[Host]
    key: ClientKey

    @property
    def worker_key_path(self) -> str:
        return os.path.join(os.path.dirname(self.path), "worker.key")

    def addresses(self) -> list[Address]:
        return [
            Address(host.name, identity.tcp_endpoint(host.host, host.port), self.key)
            for host in self.hosts
        ]


def create_cluster(folder: Path, hosts: Sequence[str]) -> ClusterFile:
    """Write cluster.toml and worker.key, with new keys, for hosts given as [USER@]HOST[:PORT]."""
    coordinator, worker = identity.new_secret(), identity.new_secret()
    key = ClientKey(coordinator, identity.public_of(worker))
    cluster = ClusterFile(os.path.join(folder, "cluster.toml"), _parse_hosts(hosts), key)
    listed = "".join(f"    {json.dumps(host.strip())},\n" for host in hosts)
    with trying_to(f"make the folder {os.fspath(folder)}"):
        os.makedirs(folder, exist_ok=True)
    create_private(
        cluster.path,
        "# A counterchain cluster. Keep it private: it holds the coordinator's secret key.\n"
        f"version = {VERSION}\n"
        f'coordinator_secret = "{key.secret.hex()}"\n'
        f'worker_public = "{key.worker_public.hex()}"\n'
        f"\n# [USER@]HOST[:PORT], where the port is the worker's and the user is for ssh.\n"
        f"hosts = [\n{listed}]\n",
    )
    try:
        allowed = frozenset([identity.public_of(coordinator)])
        create_private(cluster.worker_key_path, WorkerKey(worker, allowed).text())
    except BaseException:
        os.unlink(cluster.path)
        raise
    return cluster


def read_cluster_file(path: Path) -> ClusterFile:
    name = f"the cluster file {os.fspath(path)}"
    table = identity.read_versioned_toml(path, "cluster file", VERSION)
    hosts = table.get("hosts")
    if not isinstance(hosts, list) or not all(isinstance(host, str) for host in hosts):
        raise CounterchainError(f"{name} lists no hosts", 'add hosts = ["lab-1", "lab-2:7701"]')
    key = ClientKey(
        identity.curve_key(table.get("coordinator_secret"), f"`coordinator_secret` in {name}"),
        identity.curve_key(table.get("worker_public"), f"`worker_public` in {name}"),
    )
    return ClusterFile(os.fspath(path), _parse_hosts(hosts), key)


def _parse_hosts(texts: Sequence[str]) -> list[Host]:
    if not 1 <= len(texts) <= MAX_HOSTS:
        raise CounterchainError(f"a cluster cannot have {len(texts)} hosts", "list 1 to 1,024")
    hosts: dict[tuple[str, int], Host] = {}
    for text in texts:
        user, at, address = text.strip().rpartition("@")
        name, port = identity.split_address(address)
        host = Host(name, port, user + at + name)
        if not _USER_AND_HOST.fullmatch(host.ssh):
            raise CounterchainError(f"{text!r} is not a host's name", "write [USER@]HOST[:PORT]")
        if hosts.setdefault((name.lower(), port), host) is not host:
            raise CounterchainError(f"the host {host.name} is listed twice", "remove one")
    return list(hosts.values())

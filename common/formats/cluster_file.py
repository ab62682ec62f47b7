"""cluster.toml: a cluster's hosts, and the key with which a coordinator reaches them."""

import json
import os
import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from ..arguments import Path
from ..errors import CounterchainError, trying_to
from ..platform.syncing import make_folders
from ..platform.text_files import create_private
from ..protocol import identity
from ..protocol.identity import Address, ClientKey, Warn, WorkerKey

VERSION = 1
MAX_HOSTS = 1024
_SETTINGS = "coordinator_secret", "worker_public", "hosts"
_USER_AND_HOST = re.compile(r"(?:\w[\w.$@-]*@)?[\w:][\w.:%-]*", re.ASCII)


class Host(NamedTuple):
    host: str
    port: int
    ssh: str
    """What to give `ssh`: a host or an alias, and perhaps a user."""

    @classmethod
    def parse(cls, entry: object) -> Self:
        """From [USER@]HOST[:PORT], or from a table where ssh knows the host by another name."""
        match entry:
            case str():
                user, at, address = entry.strip().rpartition("@")
                name, port = identity.split_address(address)
                host = cls(name, port, user + at + name)
            case {"address": str(address), "ssh": str(ssh), **rest} if not rest:
                host = cls(*identity.split_address(address), ssh.strip())
            case _:
                host = cls("", 0, "")
        if "@" in host.host or not all(map(_USER_AND_HOST.fullmatch, (host.host, host.ssh))):
            raise CounterchainError(
                f"{entry!r} is not a host",
                'write [USER@]HOST[:PORT], or { address = "HOST[:PORT]", ssh = "[USER@]ALIAS" }',
            )
        return host

    @property
    def name(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == identity.DEFAULT_PORT else f"{host}:{self.port}"

    def entry(self) -> str:
        """The TOML that `parse` takes."""
        user, at, ssh_host = self.ssh.rpartition("@")
        if ssh_host == self.host:
            return json.dumps(user + at + self.name)
        return f"{{ address = {json.dumps(self.name)}, ssh = {json.dumps(self.ssh)} }}"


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

    def read_worker_key(self, warn: Warn | None = None) -> WorkerKey:
        """The key that lies beside the file, if it is this cluster's."""
        key = identity.read_worker_key(self.worker_key_path, warn)
        allows_us = identity.public_of(self.key.secret) in key.allowed
        if not allows_us or identity.public_of(key.secret) != self.key.worker_public:
            raise CounterchainError(
                f"{self.worker_key_path} does not belong to {self.path}",
                "keep together the two files that `cluster init` wrote",
            )
        return key

    def create(self) -> None:
        listed = "".join(f"    {host.entry()},\n" for host in self.hosts)
        create_private(
            self.path,
            "# A counterchain cluster. Keep it private: it holds the coordinator's secret key.\n"
            f"version = {VERSION}\n"
            f'coordinator_secret = "{self.key.secret.hex()}"\n'
            f'worker_public = "{self.key.worker_public.hex()}"\n'
            "\n# [USER@]HOST[:PORT], where the port is the worker's and the user is for ssh.\n"
            f"hosts = [\n{listed}]\n",
        )


def create_cluster(folder: Path, hosts: Iterable[str | Host]) -> ClusterFile:
    """Write cluster.toml and worker.key, with new keys."""
    coordinator, worker = identity.new_secret(), identity.new_secret()
    key = ClientKey(coordinator, identity.public_of(worker))
    cluster = ClusterFile(os.path.join(folder, "cluster.toml"), parse_hosts(hosts), key)
    with trying_to(f"make the folder {os.fspath(folder)}"):
        make_folders(folder)
    cluster.create()
    try:
        allowed = frozenset([identity.public_of(coordinator)])
        create_private(cluster.worker_key_path, WorkerKey(worker, allowed).text())
    except BaseException:
        os.unlink(cluster.path)
        raise
    return cluster


def read_cluster_file(path: Path, warn: Warn | None = None) -> ClusterFile:
    name = f"the cluster file {os.fspath(path)}"
    table = identity.read_versioned_toml(path, "cluster file", VERSION, _SETTINGS, warn)
    if not isinstance(hosts := table.get("hosts"), list):
        raise CounterchainError(f"{name} lists no hosts", 'add hosts = ["lab-1", "lab-2:7701"]')
    key = ClientKey(
        identity.curve_key(table.get("coordinator_secret"), f"`coordinator_secret` in {name}"),
        identity.curve_key(table.get("worker_public"), f"`worker_public` in {name}"),
    )
    return ClusterFile(os.fspath(path), parse_hosts(hosts), key)


def parse_hosts(entries: Iterable[object]) -> list[Host]:
    hosts: dict[tuple[str, int], Host] = {}
    for entry in entries:
        host = entry if isinstance(entry, Host) else Host.parse(entry)
        if (place := (host.host.lower(), host.port)) in hosts:
            raise CounterchainError(
                f"the host {host.name} is listed twice", "remove one, or give it another port"
            )
        hosts[place] = host
    if not 1 <= len(hosts) <= MAX_HOSTS:
        raise CounterchainError(f"a cluster cannot have {len(hosts)} hosts", "list 1 to 1,024")
    return list(hosts.values())

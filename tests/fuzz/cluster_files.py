"""cluster.toml and worker.key. Every input is read as both."""

import tempfile
from contextlib import suppress

from counterchain.common.errors import CounterchainError
from counterchain.common.formats.cluster_file import read_cluster_file
from counterchain.common.protocol.identity import (
    WorkerKey,
    public_of,
    read_worker_key,
    split_address,
)

KEY = bytes(range(32))
KEYS = f'version = 1\ncoordinator_secret = "{KEY.hex()}"\nworker_public = "{KEY.hex()}"\n'


def seeds():
    yield WorkerKey(KEY, frozenset([KEY, KEY[::-1]])).text().encode()
    yield f'{KEYS}hosts = ["lab-1", "ada@lab-2:7701", "[::1]:7700", "[fe80::1%eth0]"]\n'.encode()
    yield f"\ufeff{KEYS}hosts = [\r\n  ' 10.0.0.1:1 ', # one\r\n]\r\n[a.b]\nc = 1979-05-27".encode()


def check(data):
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(data)
        with suppress(CounterchainError):
            key = read_worker_key(file.name)
            assert key.allowed and {len(k) for k in [*key.allowed, public_of(key.secret)]} == {32}
        try:
            cluster = read_cluster_file(file.name)
        except CounterchainError:
            return
    assert len(public_of(cluster.key.secret)) == len(cluster.key.worker_public) == 32
    addresses = cluster.addresses()
    assert len({address.name for address in addresses}) == len(addresses) > 0
    for host, address in zip(cluster.hosts, addresses, strict=True):
        assert not host.ssh.startswith("-"), "ssh would take this for an option"
        assert split_address(address.endpoint.removeprefix("tcp://")) == (host.host, host.port)

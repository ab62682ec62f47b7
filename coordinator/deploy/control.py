"""Starting and stopping a cluster's workers, on many hosts at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from ...common.errors import CounterchainError
from ...common.formats.cluster_file import ClusterFile, Host
from ...common.platform.limits import spare_threads
from ...common.platform.system import require_posix
from ...common.protocol import names
from ...common.protocol.identity import Warn
from ...common.storage.shared import check_place, on_s3
from . import ssh
from .bundle import Bundler
from .platforms import Platform

_MAX_CONNECTIONS = 8  # A jump host's sshd starts to drop connections at ten unfinished logins.


class HostResult(NamedTuple):
    host: Host
    result: str | CounterchainError
    """Such as "started" or "already running", or why not."""


def start_workers(
    cluster: ClusterFile,
    threads: int | None,
    share: str | None,
    wheel_folder: Path | None,
    warn: Warn | None = None,
) -> Iterator[HostResult]:
    """Leave each worker running this code with this key and these options, whatever ran before."""
    require_posix("`cluster start`")
    if with_s3 := on_s3(share or ""):
        check_place(str(share), "shared prefix")
    key, bundler = cluster.read_worker_key(warn).text(), Bundler(wheel_folder, with_s3)

    def install(destination: str) -> dict[str, object]:
        bundle = bundler.bundle_for(Platform.from_description(ssh.call(destination, "describe")))
        if not ssh.call(destination, "has_bundle", bundle=bundle.digest):
            sizes = [len(wheel.data) for wheel in bundle.wheels]
            ssh.call(destination, "install", bundle.data, bundle=bundle.digest, sizes=sizes)
        return {"bundle": bundle.digest, "key": key, "threads": threads, "share": share}

    # A worker must listen where this machine will dial it, whatever the name means on its host.
    lookups = [names.Lookup(it.host, it.port) for it in cluster.hosts]
    names.wait_for(lookups)
    addresses = {host: it.addresses for host, it in zip(cluster.hosts, lookups, strict=True)}
    return _on_each(cluster.hosts, "start", install, lambda host: {"addresses": addresses[host]})


def stop_workers(cluster: ClusterFile) -> Iterator[HostResult]:
    require_posix("`cluster stop`")
    return _on_each(cluster.hosts, "stop", lambda _: {}, lambda _: {})


def behind_alias(host: Host) -> Host:
    """ZeroMQ cannot connect to a name that only the user's ssh configuration knows."""
    name = ssh.real_host_name(host.ssh)
    return host._replace(host=name) if name and name != host.host.lower() else host


def _on_each(
    hosts: Sequence[Host],
    action: str,
    prepare: Callable[[str], dict[str, object]],
    particulars: Callable[[Host], dict[str, object]],
) -> Iterator[HostResult]:
    """Prepare each machine once, then act on each of its workers. Results come as they finish."""
    machines: defaultdict[str, list[Host]] = defaultdict(list)
    for host in hosts:
        machines[host.ssh].append(host)

    def run_on_worker(host: Host, arguments: dict[str, object]) -> HostResult:
        request = {"host": host.host, "port": host.port, **arguments, **particulars(host)}
        try:
            return HostResult(host, ssh.call(host.ssh, action, b"", **request))
        except CounterchainError as error:
            return HostResult(host, error)

    def run_on_machine(destination: str) -> list[HostResult]:
        try:
            arguments = prepare(destination)
        except CounterchainError as error:
            return [HostResult(host, error) for host in machines[destination]]
        return [run_on_worker(host, arguments) for host in machines[destination]]

    # Each connection takes a thread and a process.
    pool = ThreadPoolExecutor(spare_threads(2 * _MAX_CONNECTIONS, 2, "ssh") // 2)
    try:
        for future in as_completed([pool.submit(run_on_machine, name) for name in machines]):
            yield from future.result()
    finally:
        pool.shutdown(cancel_futures=True)

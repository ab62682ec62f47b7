"""`counterchain cluster`."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from ...common.errors import CounterchainError
from ...common.formats.cluster_file import (
    ClusterFile,
    create_cluster,
    parse_hosts,
    read_cluster_file,
)
from ...common.platform.console import printable, say
from ...common.protocol.wire import MAX_CORES
from ..hooks.clusters import Health, HostResult, behind_alias, examine, start_workers, stop_workers
from .columns import aligned
from .top import watch

Problems = dict[str, tuple[str, str]]
"""A message and a hint, by the worker's name."""

_warn = partial(say, "warning")
_cluster_option = click.option(
    "--cluster",
    "listing",
    metavar="FILE",
    required=True,
    callback=lambda _context, _parameter, path: read_cluster_file(path, _warn),
    help="cluster.toml, from `cluster init`.",
)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")


@click.group()
def cluster() -> None:
    """Set up and inspect workers on other hosts.

    \b
    Example:
      counterchain cluster init lab --host lab-1 --host lab-2
      counterchain cluster start --cluster lab/cluster.toml
      counterchain cluster check --cluster lab/cluster.toml
    """


@cluster.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--host",
    "hosts",
    metavar="[USER@]HOST[:PORT]",
    multiple=True,
    required=True,
    help="Once for each worker. The port is the worker's (7700), not ssh's.",
)
def init(folder: str, hosts: tuple[str, ...]) -> None:
    """Write DIR/cluster.toml and DIR/worker.key, with new keys.

    \b
    Example:
      counterchain cluster init lab --host lab-1 --host admin@lab-2:7701
    """
    listing = create_cluster(folder, map(behind_alias, parse_hosts(hosts)))
    click.echo(printable(f"wrote {listing.path} and {listing.worker_key_path}"), err=True)
    say("next", f"counterchain cluster start --cluster {shlex.quote(listing.path)}")


@cluster.command()
@_cluster_option
@click.option(
    "--threads",
    type=click.IntRange(1, MAX_CORES),
    metavar="N",
    help="Run N tasks at once on each worker. By default, one for each core.",
)
@click.option("--share", metavar="DIR", help="The hosts' path, or s3://…, for `--shared` jobs.")
@click.option(
    "--wheels",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Wheels for hosts whose Python, architecture or libc differs from this machine's.",
)
def start(
    listing: ClusterFile, threads: int | None, share: str | None, wheels: Path | None
) -> None:
    """Install and start every worker over SSH. It is safe to repeat.

    A host needs sshd and Python 3.11 or later. A worker that already runs the same code with the
    same key and options is left alone.

    \b
    Example:
      counterchain cluster start --cluster lab/cluster.toml
    """
    problems = _show_progress(listing, start_workers(listing, threads, share, wheels, _warn))
    started = listing._replace(hosts=[h for h in listing.hosts if h.name not in problems])
    problems |= _problems(examine(started, thorough=False))
    _conclude(listing, problems, "up")


@cluster.command()
@_cluster_option
def stop(listing: ClusterFile) -> None:
    """Stop the workers that `start` started, and remove their keys.

    \b
    Example:
      counterchain cluster stop --cluster lab/cluster.toml
    """
    _conclude(listing, _show_progress(listing, stop_workers(listing)), "stopped")


@cluster.command()
@_cluster_option
@_json_option
def status(listing: ClusterFile, as_json: bool) -> None:
    """Show each worker's state, version, cores, back end and load.

    \b
    Example:
      counterchain cluster status --cluster lab/cluster.toml
    """
    _report(listing, list(examine(listing, thorough=False)), as_json)


@cluster.command()
@_cluster_option
@_json_option
def check(listing: ClusterFile, as_json: bool) -> None:
    """Test each worker: reachability, key, version, a known answer, round trip and bandwidth.

    \b
    Example:
      counterchain cluster check --cluster lab/cluster.toml
    """
    _report(listing, list(examine(listing, thorough=True)), as_json)


@cluster.command()
@_cluster_option
@click.option("--once", is_flag=True, help="Watch for a second, print one table and end.")
def top(listing: ClusterFile, once: bool) -> None:
    """Show each worker's rate, queue and state, every second until Ctrl-C.

    It counts the work of all coordinators, and sends none of its own.

    \b
    Example:
      counterchain cluster top --cluster lab/cluster.toml
    """
    watch(listing, once)


def _show_progress(listing: ClusterFile, results: Iterable[HostResult]) -> Problems:
    width = max(len(host.name) for host in listing.hosts)
    problems: Problems = {}
    for host, result in results:
        if isinstance(result, CounterchainError):
            problems[host.name], result = (result.message, result.hint), "failed"
        click.echo(printable(f"{host.name:<{width}}  {result}"), err=True)
    return problems


def _report(listing: ClusterFile, workers: Sequence[Health], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps({"workers": [_record(worker) for worker in workers]}, indent=2))
    else:
        click.echo("\n".join(aligned([_cells(worker) for worker in workers])))
    _conclude(listing, _problems(workers), "up")


def _record(worker: Health) -> dict[str, object]:
    status = worker.status
    return {
        "name": worker.name,
        "state": worker.state,
        "problem": worker.failure and worker.failure.reason,
        "version": status and status.release,
        "cores": status and status.cores,
        "backends": status and status.backends,
        "load": status and status.load,
        "tasks": status and status.tasks,
        "link": worker.link and asdict(worker.link),
    }


def _cells(worker: Health) -> dict[str, str]:
    cells = {"worker": worker.name, "state": str(worker.state)}
    if status := worker.status:
        cells["version"] = status.release
        cells["cores"] = str(status.cores)
        cells["back end"] = next(iter(status.backends), "-")
        cells["load"] = f"{status.load:.2f}"
        cells["tasks"] = str(status.tasks)
    if link := worker.link:
        cells["known answer"] = "right"
        cells["round trip"] = f"{link.round_trip * 1e3:.2f} ms"
        cells["to it"] = f"{link.up / 1e6:.0f} Mb/s"
        cells["from it"] = f"{link.down / 1e6:.0f} Mb/s"
    return cells


def _problems(workers: Iterable[Health]) -> Problems:
    return {worker.name: worker.failure for worker in workers if worker.failure}


def _conclude(listing: ClusterFile, problems: Problems, goal: str) -> None:
    """Say each distinct problem once, with all the workers that have it."""
    affected = defaultdict(list)
    for host in listing.hosts:
        if host.name in problems:
            affected[problems[host.name]].append(host.name)
    for (message, hint), names in affected.items():
        say("error", f"{', '.join(names)}: {message}")
        say("hint", hint or "see docs/clusters.md")
    total = len(listing.hosts)
    click.echo(f"{total - len(problems)} of {total} workers {goal}", err=True)
    if problems:
        raise SystemExit(1)

"""`counterchain cluster`."""

import shlex
from functools import partial
from pathlib import Path

import click

from ...common.formats.cluster_file import (
    ClusterFile,
    create_cluster,
    parse_hosts,
    read_cluster_file,
)
from ...common.platform import system
from ...common.platform.console import printable, say
from ...common.protocol.wire import MAX_CORES
from ..hooks.clusters import behind_alias, examine, start_workers, stop_workers
from .cluster_report import conclude, problems_of, report, show_progress
from .completion import FOLDERS, completing
from .options import file_option
from .top import watch

_warn = partial(say, "warning")
_cluster_option = file_option(
    "--cluster",
    "listing",
    required=True,
    callback=lambda _context, _parameter, path: completing() or read_cluster_file(path, _warn),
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
@click.argument("folder", metavar="DIR", shell_complete=FOLDERS)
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
    if system.NAME == "Windows":  # It has no `start`.
        say("next", "copy worker.key to each host, and run counterchain-worker there")
    else:
        say("next", f"counterchain cluster start --cluster {shlex.quote(listing.path)}")


@cluster.command()
@_cluster_option
@click.option(
    "--threads",
    type=click.IntRange(1, MAX_CORES),
    metavar="N",
    help="Run N tasks at once on each worker. By default, one for each core.",
)
@click.option(
    "--share",
    metavar="DIR",
    shell_complete=FOLDERS,
    help="The hosts' path, or s3://…, for `--shared` jobs.",
)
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
    problems = show_progress(listing, start_workers(listing, threads, share, wheels, _warn))
    started = listing._replace(hosts=[h for h in listing.hosts if h.name not in problems])
    problems |= problems_of(examine(started, thorough=False))
    conclude(listing, problems, "up")


@cluster.command()
@_cluster_option
def stop(listing: ClusterFile) -> None:
    """Stop the workers that `start` started, and remove their keys.

    \b
    Example:
      counterchain cluster stop --cluster lab/cluster.toml
    """
    conclude(listing, show_progress(listing, stop_workers(listing)), "stopped")


@cluster.command()
@_cluster_option
@_json_option
def status(listing: ClusterFile, as_json: bool) -> None:
    """Show each worker's state, version, cores, back end and load.

    \b
    Example:
      counterchain cluster status --cluster lab/cluster.toml
    """
    report(listing, list(examine(listing, thorough=False)), as_json)


@cluster.command()
@_cluster_option
@_json_option
def check(listing: ClusterFile, as_json: bool) -> None:
    """Test each worker and measure its link.

    It tests reachability, key, version and a known answer, then round trip and bandwidth.

    \b
    Example:
      counterchain cluster check --cluster lab/cluster.toml
    """
    report(listing, list(examine(listing, thorough=True)), as_json)


@cluster.command()
@_cluster_option
@click.option("--once", is_flag=True, help="Watch for a second, print one table and end.")
def top(listing: ClusterFile, once: bool) -> None:
    """Show each worker's rate, queue and state, every second.

    It runs until Ctrl-C, counts the work of all coordinators, and sends none of its own.

    \b
    Example:
      counterchain cluster top --cluster lab/cluster.toml
    """
    watch(listing, once)

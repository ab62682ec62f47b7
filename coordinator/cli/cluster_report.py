"""What the `cluster` commands print of each host and worker."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict

import click

from ...common.errors import CounterchainError
from ...common.formats.cluster_file import ClusterFile
from ...common.platform.console import printable, say
from ..hooks.clusters import Health, HostResult
from .columns import aligned

Problems = dict[str, tuple[str, str]]
"""A message and a hint, by the worker's name."""


def show_progress(listing: ClusterFile, results: Iterable[HostResult]) -> Problems:
    width = max(len(host.name) for host in listing.hosts)
    problems: Problems = {}
    for host, result in results:
        if isinstance(result, CounterchainError):
            problems[host.name], result = (result.message, result.hint), "failed"
        click.echo(printable(f"{host.name:<{width}}  {result}"), err=True)
    return problems


def report(listing: ClusterFile, workers: Sequence[Health], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps({"workers": [_record(worker) for worker in workers]}, indent=2))
    else:
        click.echo("\n".join(aligned([_cells(worker) for worker in workers])))
    conclude(listing, problems_of(workers), "up")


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


def problems_of(workers: Iterable[Health]) -> Problems:
    return {worker.name: worker.failure for worker in workers if worker.failure}


def conclude(listing: ClusterFile, problems: Problems, goal: str) -> None:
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

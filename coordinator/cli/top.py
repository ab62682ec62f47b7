"""`counterchain cluster top`: what the workers are doing, from their own counters."""

import shutil
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import click

from ...common.formats.cluster_file import ClusterFile
from ...common.platform.status_line import in_bytes
from ..hooks.clusters import Cluster, Member
from .columns import aligned

_INTERVAL = 1.0
_TITLES = "worker", "state", "rate", "tasks/s", "running", "queued", "cores", "load"
_HOME, _CLEAR_LINE, _CLEAR_BELOW = "\x1b[H", "\x1b[K", "\x1b[J"


class Row(NamedTuple):
    cells: dict[str, str]
    rate: float = 0.0
    problem: str = ""


def watch(listing: ClusterFile, once: bool) -> None:
    try:
        _show(listing, once)
    except KeyboardInterrupt as stop:  # The usual way to leave, which needs no message.
        sys.exit(128 + (stop.args[0] if stop.args else signal.SIGINT))


def _show(listing: ClusterFile, once: bool) -> None:
    """A terminal is redrawn in place. Anything else gets one table after another."""
    in_place = sys.stdout.isatty() and not once
    with closing(Cluster.dial(listing.addresses())) as cluster:
        for (began, before), (now, members) in pairwise(_polls(cluster)):
            rows = [row(*pair, now - began) for pair in zip(before, members, strict=True)]
            if in_place:
                width, height = shutil.get_terminal_size()
                text = "".join(
                    f"{it[: width - 1]}{_CLEAR_LINE}\n" for it in lines(rows, height - 1)
                )
                click.echo(f"{_HOME}{text}{_CLEAR_BELOW}", nl=False)
            else:
                click.echo("\n".join(lines(rows)) + "\n" * (not once))
            if once:
                return


def row(before: Member, now: Member, seconds: float) -> Row:
    cells, status = dict.fromkeys(_TITLES, "") | {"worker": now.name}, now.status
    if now.failure:
        return Row(cells | {"state": "down"}, problem=now.failure.reason)
    if not (status and now.fresh):
        return Row(cells | {"state": "silent"}, problem="did not answer in time")
    rate = tasks = 0.0
    cells |= {"rate": "-", "tasks/s": "-"}
    if before.fresh and before.status and _same_process(before, now):
        tasks = (status.received - before.status.received) / seconds
        cells["tasks/s"] = f"{tasks:,.0f}"
        if now.description and before.description:
            rate = (now.description.processed - before.description.processed) / seconds
            cells["rate"] = f"{in_bytes(rate)}/s"
    running = min(status.tasks, status.cores)
    cells |= {
        "state": "busy" if running or tasks or rate else "idle",
        "running": str(running),
        "queued": str(status.tasks - running),
        "cores": str(status.cores),
        "load": f"{status.load:.2f}",
    }
    return Row(cells, rate)


def lines(rows: Sequence[Row], height: int = sys.maxsize) -> list[str]:
    """If not all fit, those with problems come first, and then the slowest."""
    up, rate = sum(not it.problem for it in rows), sum(it.rate for it in rows)
    summary = f"{up} of {len(rows)} workers up, {in_bytes(rate)}/s in all"
    if len(rows) > (room := max(1, height - 2)):
        summary += f"; {len(rows) - room} do not fit"
        rows = sorted(rows, key=lambda it: (not it.problem, it.rate))[:room]
    titles, *table = aligned([it.cells for it in rows])
    return [
        summary,
        titles,
        *(f"{a}  {b.problem}".rstrip() for a, b in zip(table, rows, strict=True)),
    ]


def _same_process(before: Member, now: Member) -> bool:
    """A restart sets the counters back."""
    first, second = (it.description and it.description.instance for it in (before, now))
    earlier, later = (it.status.received if it.status else 0 for it in (before, now))
    return first == second and earlier <= later


def _polls(cluster: Cluster) -> Iterator[tuple[float, list[Member]]]:
    cluster.wait_for(len(cluster.addresses), _INTERVAL / 2)
    while True:
        asked = time.monotonic()
        yield asked, cluster.members(_INTERVAL)
        cluster.executor.wait_until(lambda: False, asked + _INTERVAL - time.monotonic())

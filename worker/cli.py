"""The `counterchain-worker` command."""

import os
import signal
from functools import partial

import click

from ..common.errors import CounterchainError
from ..common.platform.console import Program, errors_for_people, say
from ..common.platform.interrupts import STOP_REQUESTS
from ..common.platform.limits import spare_threads
from ..common.platform.machine import core_count
from ..common.platform.memory import keep_one_heap
from ..common.protocol.allowance import Allowance
from ..common.protocol.identity import read_worker_key
from ..common.protocol.wire import MAX_CORES
from ..common.storage.shared import check_place
from ..common.version import VERSION
from .endpoint import endpoint_for
from .memory import guard_memory, memory_limit
from .server import Server


@click.command(
    "counterchain-worker", cls=Program, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option("--listen", metavar="HOST:PORT", required=True, help="Such as 0.0.0.0:7700.")
@click.option(
    "--key",
    metavar="FILE",
    required=True,
    shell_complete=click.Path().shell_complete,
    help="worker.key, from `cluster init`.",
)
@click.option(
    "--threads",
    type=click.IntRange(1, MAX_CORES),
    metavar="N",
    help="Run N tasks at once. By default, one for each core.",
)
@click.option(
    "--share",
    metavar="DIR",
    shell_complete=click.Path(file_okay=False).shell_complete,
    help="Use DIR, or s3://BUCKET/PREFIX, for `--shared` jobs.",
)
@click.version_option(VERSION, prog_name="counterchain-worker")
def main(listen: str, key: str, threads: int | None, share: str | None) -> None:
    """Run tasks for the coordinators that a worker key allows, until stopped.

    \b
    Example:
      counterchain-worker --listen 0.0.0.0:7700 --key worker.key
    """
    with errors_for_people():
        keep_one_heap()
        if share is not None:
            check_place(share, "folder")
        endpoint, cores = endpoint_for(listen), threads or core_count()
        worker_key = read_worker_key(key, partial(say, "warning"))
        # CURVE runs on libzmq's I/O threads, so several clients need several.
        wanted = Allowance(cores, min(cores, 4), zero_copy=True)
        allowed = wanted.within(spare_threads(wanted.total, Allowance().total, "a worker"))
        try:
            server = Server(endpoint, worker_key, allowed, share)
        except OSError as error:
            raise CounterchainError(
                f"cannot listen on {endpoint}: {error.strerror}",
                "use a free port, and 0.0.0.0 or an address of this host",
            ) from None
        # It has nothing to save, and coordinators run its tasks elsewhere.
        for number in STOP_REQUESTS:
            signal.signal(number, lambda *_: os._exit(0))
        server.wake_on_signals()
        guard_memory(memory_limit(cores))
        click.echo(f"counterchain-worker {VERSION} on {listen}, threads: {allowed.tasks}", err=True)
        if allowed.tasks < cores:
            say("warning", f"the system allows only {allowed.tasks} of the {cores} task threads")
        server.serve()

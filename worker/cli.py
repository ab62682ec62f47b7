"""The `counterchain-worker` command."""

import os
import signal
import socket

import click

from ..common.errors import CounterchainError, trying_to
from ..common.platform.console import errors_for_people
from ..common.platform.machine import core_count
from ..common.protocol.identity import read_worker_key, split_address, tcp_endpoint
from ..common.protocol.wire import MAX_CORES
from ..common.version import VERSION
from .memory import guard_memory, keep_one_heap, memory_limit
from .server import Server


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--listen", metavar="HOST:PORT", required=True, help="Such as 0.0.0.0:7700.")
@click.option("--key", metavar="FILE", required=True, help="worker.key, from `cluster init`.")
@click.option(
    "--threads",
    type=click.IntRange(1, MAX_CORES),
    metavar="N",
    help="Run N tasks at once. By default, one for each core.",
)
@click.option("--share", metavar="DIR", help="Read and write files in DIR for `--shared` jobs.")
@click.version_option(VERSION, prog_name="counterchain-worker")
def main(listen: str, key: str, threads: int | None, share: str | None) -> None:
    """Run tasks for the coordinators that a worker key allows, until stopped.

    \b
    Example:
      counterchain-worker --listen 0.0.0.0:7700 --key worker.key
    """
    with errors_for_people():
        if share is not None and not os.path.isdir(share):
            raise CounterchainError(f"the folder {share} is not there", "check that it is mounted")
        host, port = split_address(listen)
        if ":" not in host and host != "*":
            with trying_to(f"find the address of {host}"):
                host = socket.gethostbyname(host)
        cores = threads or core_count()
        keep_one_heap()
        server = Server(tcp_endpoint(host, port), read_worker_key(key), cores, share)
        # It has nothing to save, and coordinators run its tasks elsewhere.
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda *_: os._exit(0))
        guard_memory(memory_limit(cores))
        click.echo(f"counterchain-worker {VERSION} on {listen}, threads: {cores}", err=True)
        server.serve()

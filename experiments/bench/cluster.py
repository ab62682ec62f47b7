"""The command on two workers over loopback TCP, with CURVE."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...common.formats.cluster_file import create_cluster
from .bare_link import against_link, echoes, echoing_file
from .commands import discarding
from .pairing import time_pairs
from .rows import Row, require_correct
from .workspace import Workspace, free_ports, produces


@contextmanager
def running_workers(
    workspace: Workspace, count: int, *options: str, environment: Mapping[str, str] | None = None
) -> Iterator[str]:
    """Their cluster file."""
    hosts = [f"127.0.0.1:{port}" for port in free_ports(count)]
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=workspace.folder))
        cluster = create_cluster(Path(folder, "cluster"), hosts)
        greetings = []
        for host in hosts:
            command = [sys.executable, "-P", "-m", "counterchain.worker", "--listen", host]
            command += ["--key", cluster.worker_key_path, *options]
            worker = stack.enter_context(
                subprocess.Popen(command, stderr=subprocess.PIPE, env=environment)
            )
            stack.callback(worker.kill)
            assert worker.stderr
            greetings.append(worker.stderr)
        for greeting in greetings:
            greeting.readline()  # It comes once the worker listens.
        yield cluster.path


def curve(workspace: Workspace) -> Iterator[Row]:
    """Checked `encrypt` on two workers over TCP, against two echoes that speak CURVE too"""
    plaintext = workspace.plaintext
    with running_workers(workspace, 2) as cluster, echoes(2, curve=True) as sockets:
        encrypt = workspace.counterchain("encrypt", plaintext, "--cluster", cluster)
        require_correct(produces(plaintext, encrypt, workspace.counterchain("decrypt")), "workers")
        pairs = time_pairs(discarding(encrypt), echoing_file(sockets, plaintext), workspace.seconds)
    yield against_link("2 workers", workspace.size, pairs, 0.8)

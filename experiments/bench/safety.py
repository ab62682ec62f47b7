"""What the safe defaults cost: each command against itself with one of them turned off."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...common.formats.cluster_file import create_cluster
from .commands import discarding, inputs, writing
from .pairing import Contender, time_pairs
from .rows import Comparison, Row, require_correct, size_text
from .workspace import Workspace, run, same_contents


def _compare(
    workspace: Workspace, work: str, ours: Contender, name: str, peer: Contender, *goals: float
) -> Comparison:
    pairs = time_pairs(ours, peer, workspace.seconds)
    work = f"{work}, {size_text(workspace.size)}"
    return Comparison(work, workspace.size, name, pairs, goals, None)


def sync(workspace: Workspace) -> Iterator[Row]:
    """A cached file to a new, synced file, against --no-sync and against dd with fsync"""
    output = workspace.folder / "output"
    for verb, source in inputs(workspace).items():
        command = workspace.counterchain(verb, source)
        ours = writing([*command, "-o"], output)
        unsynced = writing([*command, "--no-sync", "-o"], output)
        yield _compare(workspace, verb, ours, "no sync", unsynced)
        copy = 'dd if="$0" of="$1" bs=1048576 conv=fsync'
        yield _compare(workspace, verb, ours, "dd", writing(["sh", "-c", copy, source], output))


def check(workspace: Workspace) -> Iterator[Row]:
    """Two workers on loopback TCP, against the same command with --check none"""
    output, restored = workspace.folder / "output", workspace.folder / "restored"
    with _two_workers(workspace.folder) as cluster:
        sent = "--cluster", cluster
        shared = *sent, "--shared", workspace.folder, "--no-sync"
        for where in sent, shared:
            run(workspace.counterchain("encrypt", workspace.plaintext, *where, "-o", output))
            run(workspace.counterchain("decrypt", output, *where, "-o", restored))
            require_correct(same_contents(workspace.plaintext, restored), "checked workers")
            output.unlink()
            restored.unlink()

        for verb, source in inputs(workspace).items():
            command = workspace.counterchain(verb, source, *sent)
            ours, peer = discarding(command), discarding([*command, "--check=none"])
            yield _compare(workspace, verb, ours, "no check", peer, 0.85)
        for verb, source in inputs(workspace).items():
            command = workspace.counterchain(verb, source, *shared)
            ours = writing([*command, "-o"], output)
            peer = writing([*command, "--check=none", "-o"], output)
            yield _compare(workspace, f"{verb}, shared", ours, "no check", peer)


@contextmanager
def _two_workers(share: Path) -> Iterator[str]:
    """The cluster file of two workers with a thread each."""
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        hosts = [f"127.0.0.1:{free.getsockname()[1]}" for free in (a, b)]
    cluster = create_cluster(share / "cluster", hosts)
    with ExitStack() as stack:
        for host in hosts:
            command = [sys.executable, "-P", "-m", "counterchain.worker", "--listen", host]
            command += ["--key", cluster.worker_key_path, "--threads=1", f"--share={share}"]
            worker = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
            stack.callback(worker.kill)
            assert worker.stderr
            worker.stderr.readline()  # It greets once it listens.
        yield cluster.path

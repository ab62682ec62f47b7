"""What the safe defaults cost: each command against itself without one, and against peers."""

from collections.abc import Iterator

from . import age
from .cluster import running_workers
from .commands import compare, discarding, inputs, writing
from .rows import Row, Skipped, require_correct
from .workspace import Workspace, run, same_contents


def sync(workspace: Workspace) -> Iterator[Row]:
    """A cached file to a new, synced file, against age then sync, --no-sync, and dd with fsync"""
    output = workspace.folder / "output"
    copy = 'dd if="$0" of="$1" bs=1048576 conv=fsync'
    sources = inputs(workspace)
    with age.filters(workspace) as filters:
        for verb, source in sources.items():
            command = workspace.counterchain(verb, source)
            ours = writing([*command, "-o"], output)
            if filters:
                yield compare(
                    workspace, verb, ours, "age", writing(filters[verb].then_sync, output), 1.3
                )
            else:
                yield Skipped(verb, age.MISSING)
            unsynced = writing([*command, "--no-sync", "-o"], output)
            yield compare(workspace, verb, ours, "no sync", unsynced)
            yield compare(workspace, verb, ours, "dd", writing(["sh", "-c", copy, source], output))


def check(workspace: Workspace) -> Iterator[Row]:
    """Two workers on loopback TCP, against the same command with --check none"""
    output, restored = workspace.folder / "output", workspace.folder / "restored"
    with running_workers(workspace, 2, "--threads=1", f"--share={workspace.folder}") as cluster:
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
            yield compare(workspace, verb, ours, "no check", peer, 0.85)
        for verb, source in inputs(workspace).items():
            command = workspace.counterchain(verb, source, *shared)
            ours = writing([*command, "-o"], output)
            peer = writing([*command, "--check=none", "-o"], output)
            yield compare(workspace, f"{verb}, shared", ours, "no check", peer)

"""Whether threads hurt when another program wants a core."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ...common.platform.machine import core_count
from .commands import compare, discarding, inputs
from .rows import Row, Skipped
from .workspace import Workspace, program


@contextmanager
def _one_of_two_cores_busy() -> Iterator[None]:
    """Commands that this thread starts inherit the two cores."""
    allowed = os.sched_getaffinity(0)
    two = sorted(allowed)[:2]
    with program("spin") as spinner:
        assert spinner.stdout
        spinner.stdout.readline()
        os.sched_setaffinity(spinner.pid, two[:1])
        os.sched_setaffinity(0, two)
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)


def busy(workspace: Workspace) -> Iterator[Row]:
    """The default threads against one, on two cores of which another process keeps one busy"""
    if core_count() < 2 or not hasattr(os, "sched_setaffinity"):
        yield Skipped("encrypt", "it needs two cores, and a system that can pin a process")
        return
    for verb, source in inputs(workspace).items():
        command = workspace.counterchain(verb, source)
        ours, alone = discarding(command), discarding([*command, "--threads=1"])
        with _one_of_two_cores_busy():
            row = compare(workspace, verb, ours, "alone", alone, 1)
        yield row

"""Whether threads hurt when another program wants a core."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ...common.platform.affinity import on_cores
from ...common.platform.machine import core_count
from .commands import compare, discarding, inputs
from .rows import Row, Skipped
from .workspace import Workspace, program


@contextmanager
def _one_of_two_cores_busy() -> Iterator[None]:
    """Commands that this thread starts inherit the two cores."""
    with ExitStack() as stack:
        with on_cores(1):
            spinner = stack.enter_context(program("spin"))
        assert spinner.stdout
        spinner.stdout.readline()
        with on_cores(2):
            yield


def busy(workspace: Workspace) -> Iterator[Row]:
    """The default threads against one, on two cores of which another process keeps one busy"""
    if core_count() < 2:
        yield Skipped("encrypt", "it needs two cores")
        return
    for verb, source in inputs(workspace).items():
        command = workspace.counterchain(verb, source)
        ours, alone = discarding(command), discarding([*command, "--threads=1"])
        with _one_of_two_cores_busy():
            row = compare(workspace, verb, ours, "alone", alone, 1)
        yield row

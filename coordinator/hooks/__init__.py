"""What the commands and the laboratory use of the coordinator, beyond the public API.

docs/extending.md describes these hooks. They are not public, and may change with any release.
"""

from functools import partial
from typing import Any

from ...common.modes.base import DirectCall, Job, Plan, Request
from ...common.ranges import gather
from ...common.storage.locations import Location, storage_at
from ...common.storage.memory import Memory
from ...common.watcher import Watcher
from ..api import Coordinator, raw_preparer
from ..runtime.config import CHECKS, ExecutorConfig
from ..runtime.executor import ANYWHERE, Executor, Finished, Placement, Session
from ..runtime.refusals import open_output
from ..runtime.runner import Runner

__all__ = [
    "ANYWHERE",
    "CHECKS",
    "CustomCoordinator",
    "Executor",
    "ExecutorConfig",
    "Finished",
    "Placement",
    "Session",
    "open_output",
]


class CustomCoordinator(Coordinator):
    """The API with a watcher, on any executor. Its file calls also take any `Storage`.

    It borrows an executor, and leaves it open. Given a config, it opens its own once the first
    job's files have opened, so that a mistake in those is found without waiting for a cluster.
    """

    def __init__(
        self,
        executor: Executor | ExecutorConfig,
        watcher: Watcher | None = None,
        shared: str | None = None,
        check: str | None = None,
    ) -> None:
        watcher = watcher or Watcher()
        if isinstance(executor, Executor):
            self._runner = Runner(executor, watcher, shared, check)
        else:
            self._runner = Runner(executor.open, watcher, executor.shared, executor.check)

    def encrypt_raw_file(self, source: Location, output: Location, **options: Any) -> None:
        """As `encrypt_raw`, between files."""
        mode, request = raw_preparer()(**options)
        plan = partial(self._between_files, mode.encrypt, mode.encrypt_directly, request)
        ends = storage_at(source, "source"), storage_at(output, "output")
        self._runner.run(plan, *ends, ciphertext=True, check="none")

    def decrypt_raw_file(self, source: Location, output: Location, **options: Any) -> None:
        mode, request = raw_preparer()(**options)
        plan = partial(self._between_files, mode.decrypt, mode.decrypt_directly, request)
        ends = storage_at(source, "source"), storage_at(output, "output")
        self._runner.run(plan, *ends, check="none")

    def _between_files(
        self, plan: Plan, direct_call: DirectCall | None, request: Request, job: Job
    ) -> None:
        """A file takes the direct call wherever a buffer of its size would."""
        direct = job.size is not None and self._runner.allows_direct_call(request, job.size)
        if not (direct and direct_call) or job.watcher.shows_chains:
            plan(job, request)
            return
        result = Memory()
        direct_call(request, gather([job.whole()]), result.allocate)
        job.reserve(len(output := result.contents()))
        job.write(0, output)

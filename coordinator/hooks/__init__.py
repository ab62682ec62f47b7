"""What the commands and the laboratory use of the coordinator, beyond the public API.

docs/extending.md describes these hooks. They are not public, and may change with any release.
"""

from typing import Any

from ...common.modes.registry import prepare
from ...common.storage.locations import Location, storage_at
from ...common.watcher import Watcher
from ..api import Coordinator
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
        mode, request = prepare(**options)
        ends = storage_at(source, "source"), storage_at(output, "output")
        self._runner.run(
            lambda job: mode.encrypt(job, request), *ends, ciphertext=True, check="none"
        )

    def decrypt_raw_file(self, source: Location, output: Location, **options: Any) -> None:
        mode, request = prepare(**options)
        ends = storage_at(source, "source"), storage_at(output, "output")
        self._runner.run(lambda job: mode.decrypt(job, request), *ends, check="none")

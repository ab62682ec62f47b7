"""The choice of executor. Each is imported only when chosen, to keep start-up short."""

import os
from typing import NamedTuple

from ...common.errors import CounterchainError
from ...common.modes.base import Watcher
from ...common.platform.machine import core_count
from .engine import Engine
from .executor import Executor

MAX_THREADS = 1024
MAX_LOCAL_WORKERS = 128


class ExecutorConfig(NamedTuple):
    threads: int | None = None
    workers: int | None = None
    cluster: str | None = None
    dask: str | None = None
    shared: str | None = None
    dask_plaintext: bool = False

    @property
    def chosen(self) -> list[str]:
        """Which of the four places were asked for."""
        return [name for name in self._fields[:4] if getattr(self, name) is not None]

    def check(self) -> None:
        if len(self.chosen) > 1:
            flags = " and ".join(f"--{name}" for name in self.chosen)
            raise CounterchainError(f"{flags} exclude each other", "choose one place to run")
        for name, limit in ("threads", MAX_THREADS), ("workers", MAX_LOCAL_WORKERS):
            count = getattr(self, name)
            if count is not None and not (isinstance(count, int) and 1 <= count <= limit):
                raise CounterchainError(f"cannot run {count!r} {name}", f"ask for 1 to {limit}")
        if self.shared is not None:
            if self.cluster is None and self.dask is None:
                raise CounterchainError("--shared needs other hosts", "add --cluster or --dask")
            if not os.path.isdir(self.shared):
                raise CounterchainError(
                    f"the shared folder {self.shared} is not there", "check that it is mounted"
                )

    def open(self, watcher: Watcher | None = None) -> Executor:
        self.check()
        watcher = watcher or Watcher()
        if self.workers is not None:
            from .transports.local import LocalWorkers

            return LocalWorkers(self.workers, watcher)
        if self.cluster is not None:
            from ...common.formats.cluster_file import read_cluster_file
            from .cluster import Cluster

            addresses = read_cluster_file(self.cluster).addresses()
            return Cluster(addresses, watcher, shared=self.shared is not None).ready()
        if self.dask is not None:
            try:
                from .transports.dask import Dask
            except ModuleNotFoundError as error:
                raise CounterchainError(
                    f"--dask needs the package {error.name}, which is not installed",
                    "install counterchain with its extra: pip install 'counterchain[dask]'",
                ) from None
            return Dask(self.dask, watcher, self.shared, self.dask_plaintext)
        from .threads import Threads

        return Threads(self.threads or core_count())

    def engine(self, watcher: Watcher) -> Engine:
        self.check()
        return Engine(lambda: self.open(watcher), watcher, self.shared)

"""The choice of executor. Each is imported only when chosen, to keep start-up short."""

from typing import NamedTuple, Self, SupportsIndex

from ...common.arguments import Path, checked_path, checked_text, integer_in
from ...common.errors import CounterchainError
from ...common.platform.machine import core_count
from ...common.watcher import Watcher
from .executor import Executor

MAX_THREADS = 1024
MAX_LOCAL_WORKERS = 128
CHECKS = "all", "sample", "none"


class ExecutorConfig(NamedTuple):
    threads: int | None = None
    workers: int | None = None
    cluster: str | None = None
    dask: str | None = None
    shared: str | None = None
    dask_plaintext: bool = False
    check: str | None = None
    """How much of workers' work is checked. By default that depends on the job."""

    @classmethod
    def checked(
        cls,
        threads: SupportsIndex | None,
        workers: SupportsIndex | None,
        cluster: Path | None,
        dask: str | None,
        shared: Path | None,
        dask_plaintext: bool | None,
        check: str | None,
    ) -> Self:
        """From a user's arguments."""
        config = cls(
            _count(threads, "threads", MAX_THREADS),
            _count(workers, "workers", MAX_LOCAL_WORKERS),
            None if cluster is None else checked_path(cluster, "cluster"),
            None if dask is None else checked_text(dask, "`dask`", "pass the scheduler's address"),
            None if shared is None else checked_path(shared, "shared"),
            bool(dask_plaintext),
            check,
        )
        if check not in (None, *CHECKS):
            raise CounterchainError(f"`check` cannot be {check!r}", "use 'all', 'sample' or 'none'")
        if len(config.chosen) > 1:
            places = " and ".join(config.chosen)
            raise CounterchainError(f"{places} exclude each other", "choose one place to run")
        if config.shared is not None:
            if cluster is None and dask is None:
                raise CounterchainError(
                    "shared storage needs other hosts", "add --cluster or --dask"
                )
            from ...common.storage.shared import check_place

            check_place(config.shared, "shared folder")
        return config

    @property
    def chosen(self) -> list[str]:
        """Which of the four places were asked for."""
        return [name for name in self._fields[:4] if getattr(self, name) is not None]

    def open(self, watcher: Watcher | None = None) -> Executor:
        if self.workers is None and self.cluster is None and self.dask is None:
            from .threads import Threads

            return Threads(self.threads or core_count())

        from .remote import Remote

        watcher = watcher or Watcher()
        if self.workers is not None:
            from .transports.local import LocalWorkers
            from .transports.local_processes import START_UP

            workers = LocalWorkers(self.workers, self.shared)
            return Remote(workers, watcher).ready(START_UP, grace=START_UP)
        if self.cluster is not None:
            from ...common.formats.cluster_file import read_cluster_file
            from .transports.zeromq import ZeroMQ

            listing = read_cluster_file(self.cluster, watcher.warn)
            return Remote(ZeroMQ(listing.addresses()), watcher).ready()
        try:
            from .transports.dask import FIRST_WORKER, VETTING, Dask
        except ModuleNotFoundError as error:
            raise CounterchainError(
                f"running on Dask needs the package {error.name}, which is not installed",
                "install it: pip install distributed",
            ) from None
        assert self.dask is not None
        transport = Dask(self.dask, self.shared, self.dask_plaintext)
        return Remote(transport, watcher).ready(FIRST_WORKER, grace=VETTING)


def _count(value: SupportsIndex | None, name: str, limit: int) -> int | None:
    if value is None:
        return None
    if (count := integer_in(value, range(1, limit + 1))) is None:
        raise CounterchainError(f"cannot run {value!r} {name}", f"ask for 1 to {limit}")
    return count

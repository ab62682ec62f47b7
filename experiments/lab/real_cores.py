"""Two worker processes with a real core each: the reference that emulated workers are held to."""

import time
from contextlib import closing
from functools import cached_property
from typing import Any
from zlib import crc32

from ...common.platform.affinity import on_cores, separate_cores
from ...common.storage.files import File
from ...coordinator.hooks import CustomCoordinator, Executor, ExecutorConfig
from ...coordinator.hooks.clusters import Cluster
from .harness import Lab, wrong_bytes
from .pinning import Pinned
from .recorder import Recorder
from .samples import Case, Timing


class RealCores:
    """They read and write a shared folder themselves.

    Beside a slowed worker's hold, carrying its data takes next to no time. At full speed it would
    take a large part, and on the very cores that are being timed.
    """

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._wanted: dict[Case, int] = {}

    def time_raw(self, case: Case) -> Timing:
        lab, options = self._lab, self._lab.raw_options(case)
        message = lab.message(case.size_bytes)
        source, output = lab.scratch / f"plain-{case.size_bytes}", lab.scratch / "output"
        if not source.exists():
            source.write_bytes(message)
        recorder = Recorder(lab.profile.at_full_speed().unshaped())
        executor = Pinned(self._executor, case.processes)
        coordinator = CustomCoordinator(executor, recorder, str(lab.scratch))
        started = time.perf_counter()
        coordinator.encrypt_raw_file(source, File(output, sync=False), **options)
        timing = recorder.timing(started, time.perf_counter(), [1, 1])
        if case not in self._wanted:
            tuned: dict[str, Any] = options | {"backend": None}
            self._wanted[case] = crc32(lab.local().encrypt_raw(message, **tuned))
        if crc32(output.read_bytes()) != self._wanted[case]:
            raise wrong_bytes(case, timing)
        output.unlink()
        return timing

    @cached_property
    def _executor(self) -> Executor:
        config, addresses = ExecutorConfig(workers=1, shared=str(self._lab.scratch)), []
        for core in separate_cores()[:2]:
            with on_cores(1, first=core):
                own = Cluster.behind(self._lab.cleanup.enter_context(closing(config.open())))
            assert own
            addresses += own.addresses
        both = self._lab.cleanup.enter_context(closing(Cluster.dial(addresses)))
        return both.executor.ready(grace=self._lab.pool.wait_seconds)

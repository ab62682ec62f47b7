"""What an experiment measures with."""

import random
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ...common import _native
from ...common.errors import ClusterError, CounterchainError
from ...common.modes.base import BLOCK_BYTES, MAX_PROCESSES
from ...common.modes.registry import MODES
from ...coordinator.hooks import CustomCoordinator, ExecutorConfig
from ..profiles import TUNED
from .calibration import Calibration
from .conditions import Run
from .instrument import Instrument
from .samples import Case, Timing
from .worker_pool import WorkerPool

_LATE_CALIBRATION_SECONDS = 0.5
_MIN_PARALLELISM = 1.2
_OVERHEAD_BYTES = 64
"""Space for any mode's padding, counter and tag."""


def wrong_bytes(case: Case, timing: Timing) -> CounterchainError:
    """The error that stops a run, since the time of a wrong answer means nothing."""
    check = "run `counterchain cluster check`, to find the faulty machine"
    return CounterchainError(
        f"{timing.backend} gave wrong bytes for {case}",
        check if timing.workers else "please report this as a bug",
    )


class Lab:
    """The machines, the settings and the timers of one run of one experiment."""

    def __init__(
        self,
        run: Run,
        config: ExecutorConfig,
        pool: WorkerPool,
        calibration: Calibration,
        cleanup: ExitStack,
    ) -> None:
        conditions = run.conditions
        self.quick = conditions.quick
        self.profile = conditions.profile
        self.backend = None if self.profile.backend == TUNED else self.profile.backend
        """The profile's back end, as the API takes it."""
        self.options: Mapping[str, str] = conditions.options
        self.seed = run.seed
        self.cores = conditions.machine.cores
        self.workers = conditions.workers
        """How many the cluster has, whether up or not: none under `--threads`."""
        self.config = config
        self.pool = pool
        """Its `cluster` has `members()`, and `up` lists the workers that jobs use, in order."""
        self.cleanup = cleanup
        """Unwound when the experiment ends."""
        self.warming_up = False
        """While set, timings are thrown away."""
        self._calibration = calibration
        self._local_coordinators: dict[int, CustomCoordinator] = {}
        self._message = b""
        self._outputs = np.empty((2, 0), np.uint8)

    @cached_property
    def scratch(self) -> Path:
        """A folder for working files, removed when the experiment ends."""
        return Path(self.cleanup.enter_context(TemporaryDirectory(prefix="counterchain-")))

    def random(self, purpose: str) -> random.Random:
        """A generator that depends only on the run's seed and on `purpose`."""
        return random.Random(f"{self.seed} {purpose}")

    def message(self, size: int) -> memoryview:
        """Random plaintext: always the start of the same random stream."""
        if size > len(self._message):
            self._message = np.random.default_rng(self.seed).bytes(size)
        return memoryview(self._message)[:size]

    def local(self, threads: int = 1) -> CustomCoordinator:
        """The public API on threads of this process."""
        if threads not in self._local_coordinators:
            executor = self.cleanup.enter_context(closing(ExecutorConfig(threads=threads).open()))
            executor.direct_bytes = 0  # Only some modes have direct calls; time all alike.
            self._local_coordinators[threads] = CustomCoordinator(executor)
        return self._local_coordinators[threads]

    def time_locally(self, job: Callable[[], object], backend: str, cores: int = 1) -> Timing:
        """Time a job in this process. The caller names the code that ran, and checks the output.

        A job that needs several `cores` is flagged if its threads hardly ever ran at once.
        """
        used, started = time.process_time(), time.perf_counter()
        job()
        seconds = time.perf_counter() - started
        serialised = cores > 1 and time.process_time() - used < _MIN_PARALLELISM * seconds
        flag = "their threads got only one core's worth of time" if serialised else ""
        return Timing(seconds=seconds, backend=backend, compute=seconds, flag=flag)

    def time_native(
        self, case: Case, job: Callable[[bytes, bytes, bytes], bytes], backend: str, **options: Any
    ) -> Timing:
        """Time `job(key, iv, message)`, a program of a paper's that the API does not offer.

        It must give the bytes that the tuned back end does, with `options` as in `time_raw`.
        """
        options = self.raw_options(case) | options | {"backend": None}
        message, results = bytes(self.message(case.size_bytes)), []
        wanted = bytes(self.local().encrypt_raw(message, **options))
        run = partial(job, options["key"], options["iv"] or b"", message)
        timing = self.time_locally(lambda: results.append(run()), backend)
        if results != [wanted]:
            raise wrong_bytes(case, timing)
        return timing

    def time_on_workers(
        self,
        job: Callable[[CustomCoordinator], object],
        workers: int,
        *,
        cpu_share: float | None = None,
    ) -> Timing:
        """Time a job on exactly `workers` workers, each running one task at a time.

        They are slowed to `cpu_share`, which is the profile's unless given; 1 leaves them as they
        are. The job may be called more than once. The caller checks its output.
        """
        share = self.profile.cpu_share if cpu_share is None else cpu_share
        cluster, chosen = self.pool.cluster, self.pool.up[:workers]
        assert cluster and workers <= len(self.pool.up), "a trial must declare its workers"
        while True:
            instrument = Instrument(cluster.executor, chosen, self._calibration, share)
            coordinator = CustomCoordinator(instrument, shared=self.config.shared)
            started = time.perf_counter()
            job(coordinator)
            timing = instrument.timing(started, time.perf_counter())
            if self.warming_up or not self._calibration.pending:
                break
            self._calibration.measure(self.message, _LATE_CALIBRATION_SECONDS)
        if instrument.retried:
            raise ClusterError("a task had to be sent twice", "run `counterchain cluster check`")
        return timing

    def time_raw(
        self,
        case: Case,
        *,
        workers: int = 0,
        threads: int = 1,
        cpu_share: float | None = None,
        **options: Any,
    ) -> Timing:
        """Time `case` through the raw API, on `workers` or else on `threads`, and check its output.

        `options` go to the API, over those of `raw_options`: `backend=None` asks for the tuned one.
        The output must be what one thread of the tuned back end gives.
        """
        options = self.raw_options(case) | options
        if self._outputs.shape[1] < (capacity := case.size_bytes + _OVERHEAD_BYTES):
            self._outputs = np.empty((2, capacity), np.uint8)
        reference, out = self._outputs[:, :capacity]
        given = self.message(case.size_bytes)
        tuned: dict[str, Any] = options | {"backend": None}
        wanted = self.local().encrypt_raw(given, out=reference.data, **tuned)
        if case.direction == "decrypt":
            given, wanted = memoryview(wanted), given
        out.fill(0)
        results = []

        def job(coordinator: CustomCoordinator) -> None:
            results.append(getattr(coordinator, call)(given, out=out.data, **options))

        call = f"{case.direction}_raw"
        if workers:
            share = cpu_share or self.profile.share(case.cipher)
            timing = self.time_on_workers(job, workers, cpu_share=share)
        else:
            backend = _native.resolve(case.cipher, options["backend"])
            timing = self.time_locally(partial(job, self.local(threads)), backend)
        if not np.array_equal(np.frombuffer(results[-1], "B"), np.frombuffer(wanted, "B")):
            raise wrong_bytes(case, timing)
        return timing

    def raw_options(self, case: Case) -> dict[str, Any]:
        """The raw API's keywords for a case: the shortest key and IV, the profile's back end."""
        mode, draw = MODES[case.mode], self.random("keys").randbytes
        iv_bytes = min(mode.iv_bytes or [BLOCK_BYTES[case.cipher]])
        return {
            "mode": case.mode,
            "cipher": case.cipher,
            "key": draw(min(mode.keys[case.cipher])),
            "iv": draw(iv_bytes) or None,
            "processes": min(case.processes, MAX_PROCESSES),
            "backend": self.backend,
            "insecure": True,
        }

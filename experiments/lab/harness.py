"""What an experiment measures with."""

import random
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ...common import _native
from ...common.errors import ClusterError, CounterchainError
from ...common.modes.base import MAX_PROCESSES, Mode
from ...common.modes.registry import MODES
from ...common.platform.clocks import CPU_TICK
from ...coordinator.hooks import CustomCoordinator, ExecutorConfig
from ..modes.throwaway import throwaway_options
from ..profiles import TUNED, Profile
from .conditions import Run
from .pinning import Pinned
from .recorder import Recorder
from .samples import Case, Timing
from .worker_pool import WorkerPool, worker_down

DISTURBED = "another client was using the workers"

_MIN_PARALLELISM = 1.2
OVERHEAD_BYTES = 64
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
        self._emulates_links = conditions.network.kind == "emulated"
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
        most_used = time.process_time() - used + cores * CPU_TICK
        serialised = cores > 1 and most_used < _MIN_PARALLELISM * seconds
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
        profile: Profile | None = None,
        pinned: bool = True,
        shared: bool = False,
        skip: int = 0,
    ) -> Timing:
        """Time a job on the first `workers` workers after `skip`. The caller checks its output.

        They emulate the run's profile, or this `profile`. Unless the job is `pinned`, with one task
        at a time on each worker, the scheduler places its tasks as it does for any user.
        """
        profile = profile or self.profile
        profile = profile if self._emulates_links else profile.unshaped()
        cluster, recorder = self.pool.first(workers, profile, skip), Recorder(profile)
        executor = Pinned(cluster.executor, workers) if pinned else cluster.executor
        coordinator = CustomCoordinator(executor, recorder, self.config.shared if shared else None)
        before = cluster.members()
        started = time.perf_counter()
        job(coordinator)
        ended = time.perf_counter()
        cluster.settle()
        after = cluster.members()
        if not all(member.up for member in (*before, *after)):
            raise worker_down()
        if pinned and recorder.retried:
            raise ClusterError("a task had to be sent twice", "run `counterchain cluster check`")
        cores = [1 if pinned else peer.cores for peer in cluster.executor.peers]
        timing = recorder.timing(started, ended, cores)
        disturbed = any(new.others > old.others for old, new in zip(before, after, strict=True))
        return replace(timing, flag="; ".join(filter(None, [timing.flag, DISTURBED * disturbed])))

    def time_raw(
        self,
        case: Case,
        *,
        workers: int = 0,
        threads: int = 1,
        profile: Profile | None = None,
        pinned: bool = True,
        **options: Any,
    ) -> Timing:
        """Time `case` through the raw API, on `workers` or else on `threads`, and check its output.

        See `time_on_workers` for the other keywords.
        `options` go to the API, over those of `raw_options`: `backend=None` asks for the tuned one.
        The output must be what one thread of the tuned back end gives.
        """
        options = self.raw_options(case, options.get("mode")) | options
        if self._outputs.shape[1] < (capacity := case.size_bytes + OVERHEAD_BYTES):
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
            timing = self.time_on_workers(job, workers, profile=profile, pinned=pinned)
        else:
            backend = _native.resolve(case.cipher, options["backend"])
            timing = self.time_locally(partial(job, self.local(threads)), backend)
        if not np.array_equal(np.frombuffer(results[-1], "B"), np.frombuffer(wanted, "B")):
            raise wrong_bytes(case, timing)
        return timing

    def raw_options(self, case: Case, mode: Mode | None = None) -> dict[str, Any]:
        """The raw API's keywords for a case, whose `mode` must be given unless it is built in."""
        options = throwaway_options(
            mode or MODES[case.mode], case.cipher, self.random("keys").randbytes
        )
        return options | {"processes": min(case.processes, MAX_PROCESSES), "backend": self.backend}

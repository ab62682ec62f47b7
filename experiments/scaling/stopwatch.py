"""Times a job on the first few workers, and notices what could make the time misleading."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from ...common import _native
from ...common.errors import ClusterError
from ...common.tasks import Result, Task
from ...common.watcher import Watcher
from ...coordinator.hooks import CustomCoordinator
from ...coordinator.hooks.clusters import Cluster, Member
from ..lab import Lab, Timing, wrong_bytes
from .operations import Operation
from .workload import Workload

WORK = "work"
"""Seconds for which the job had a core, summed over all its tasks."""
SLOTS = "slots"
"""How many tasks its workers could run at once."""
FOREIGN = "foreign_tasks"
"""How many tasks other clients sent those workers meanwhile."""
READINGS = WORK, SLOTS, FOREIGN

DISTURBED = "another client was using the workers"
SHARED_CORES = "workers shared a machine's cores"


class _Recorder(Watcher):
    """Unlike the papers' experiments, this one leaves tasks to the scheduler, and only listens."""

    def __init__(self) -> None:
        self.results: list[Result] = []

    def advanced(self, task: Task, result: Result) -> None:
        self.results.append(result)

    assisted = advanced


class Stopwatch:
    def __init__(self, lab: Lab, workload: Workload) -> None:
        self._lab, self._workload = lab, workload
        self._clusters: dict[tuple[int, ...], Cluster] = {}

    def alone(self, operation: Operation) -> Timing:
        """On all of this machine's cores or, if workers are slowed, on one less its link."""
        lab, workload = self._lab, self._workload
        if workload.slowed:
            timing = self.on_hosts(operation, 1)
            return replace(timing, seconds=timing.compute, wire=0.0, waiting=0.0)
        coordinator = lab.local(lab.cores)
        backend = _native.resolve(workload.cipher, workload.backend)
        return _checked(operation, lab.time_locally(lambda: operation.run(coordinator), backend))

    def on_hosts(self, operation: Operation, hosts: int, shared: bool = False) -> Timing:
        slowed = self._workload.slowed
        timing, before, after = (
            self._slowed(operation, hosts) if slowed else self._real(operation, hosts, shared)
        )
        statuses = [member.status for member in after if member.up and member.status]
        if len(statuses) < hosts:
            raise ClusterError("a worker was down", "run `counterchain cluster check`")
        foreign = sum(
            max(0, new.others - old.others) for old, new in zip(before, after, strict=True)
        )
        share_cores = not slowed and len({status.host_id for status in statuses}) < hosts
        slots = hosts if slowed else sum(status.cores for status in statuses)
        return replace(
            _checked(operation, timing),
            flag=DISTURBED if foreign else SHARED_CORES if share_cores else timing.flag,
            readings={**timing.readings, SLOTS: slots, FOREIGN: foreign},
        )

    def _slowed(
        self, operation: Operation, hosts: int
    ) -> tuple[Timing, Sequence[Member], Sequence[Member]]:
        lab = self._lab

        def members() -> list[Member]:
            everyone = lab.pool.cluster.members() if lab.pool.cluster else []
            return [everyone[index] for index in lab.pool.up[:hosts]]

        before = members()
        timing = lab.time_on_workers(operation.run, hosts, cpu_share=self._workload.cpu_share)
        work = sum(span.busy for span in timing.spans)
        return replace(timing, readings={WORK: work}), before, members()

    def _real(
        self, operation: Operation, hosts: int, shared: bool
    ) -> tuple[Timing, Sequence[Member], Sequence[Member]]:
        cluster = self._cluster(tuple(self._lab.pool.up[:hosts]))
        folder, recorder = self._lab.config.shared if shared else None, _Recorder()
        coordinator = CustomCoordinator(cluster.executor, recorder, folder)
        before = cluster.members()
        started = time.perf_counter()
        operation.run(coordinator)
        seconds = time.perf_counter() - started
        results = recorder.results
        work = sum(result.busy for result in results)
        timing = Timing(
            seconds=seconds,
            backend="+".join(sorted({result.backend for result in results})),
            workers=len({result.worker for result in results}),
            compute=work / cluster.executor.slots,
            flag="a task was sent twice" if any(it.attempts > 1 for it in results) else "",
            readings={WORK: work},
        )
        return timing, before, cluster.members()

    def _cluster(self, indexes: tuple[int, ...]) -> Cluster:
        if indexes not in self._clusters:
            whole = self._lab.pool.cluster
            assert whole
            cluster = Cluster.dial([whole.addresses[index] for index in indexes])
            cluster.executor.ready()
            self._clusters[indexes] = self._lab.cleanup.enter_context(closing(cluster))
        return self._clusters[indexes]


def _checked(operation: Operation, timing: Timing) -> Timing:
    if not operation.is_correct():
        raise wrong_bytes(operation.case, timing)
    return timing

"""Times a job on the first few workers, and notices what could make the time misleading."""

from dataclasses import replace

from ...common import _native
from ..lab import Lab, Timing, wrong_bytes
from ..lab.harness import DISTURBED
from .operations import Operation
from .workload import Workload

WORK = "work"
"""Seconds for which the job had a core, summed over all its tasks."""
SLOTS = "slots"
"""How many tasks its workers could run at once."""
FOREIGN = "foreign_tasks"
"""How many tasks other clients sent those workers meanwhile."""
READINGS = WORK, SLOTS, FOREIGN

SHARED_CORES = "workers shared a machine's cores"


class Stopwatch:
    def __init__(self, lab: Lab, workload: Workload) -> None:
        self._lab, self._workload = lab, workload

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
        lab, slowed = self._lab, self._workload.slowed
        timing = lab.time_on_workers(operation.run, hosts, pinned=False, shared=shared)
        workers = lab.pool.describe()[:hosts]
        share_cores = not slowed and len({worker.host for worker in workers}) < hosts
        foreign = timing.flag == DISTURBED
        return replace(
            _checked(operation, timing),
            flag=SHARED_CORES if share_cores and not foreign else timing.flag,
            readings={
                WORK: sum(span.busy for span in timing.spans),
                SLOTS: hosts if slowed else sum(worker.cores for worker in workers),
                FOREIGN: int(foreign),
            },
        )


def _checked(operation: Operation, timing: Timing) -> Timing:
    if not operation.is_correct():
        raise wrong_bytes(operation.case, timing)
    return timing

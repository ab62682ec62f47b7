"""Times an operation and checks its output, and notices what could make the time misleading."""

from dataclasses import replace

from ...common import _native
from ..lab import Lab, Timing, wrong_bytes
from ..lab.harness import DISTURBED
from .operations import Operation

WORK = "work"
"""Seconds for which the job had a core, summed over all its tasks."""
SLOTS = "slots"
"""How many tasks its workers could run at once."""
FOREIGN = "foreign_tasks"
"""1 if another client sent those workers a task meanwhile, and otherwise 0."""
READINGS = WORK, SLOTS, FOREIGN

SHARED_CORES = "workers shared a machine's cores"


class Stopwatch:
    def __init__(self, lab: Lab, cipher: str) -> None:
        self._lab, self._cipher, self._slowed = lab, cipher, lab.profile.slows(cipher)

    def alone(self, operation: Operation) -> Timing:
        """On this machine's cores. If workers are slowed, on the first, without the link's time."""
        lab = self._lab
        if self._slowed:
            timing = self.on_hosts(operation, 1)
            return replace(timing, seconds=timing.compute, wire=0.0, waiting=0.0)
        coordinator = lab.local(lab.cores)
        backend = _native.resolve(operation.case.cipher, lab.backend)
        return _checked(operation, lab.time_locally(lambda: operation.run(coordinator), backend))

    def on_hosts(self, operation: Operation, hosts: int, shared: bool = False) -> Timing:
        """On the first few workers."""
        timing = self._lab.time_on_workers(operation.run, hosts, pinned=False, shared=shared)
        return self._with_readings(_checked(operation, timing), slice(hosts))

    def on_worker(self, operation: Operation, index: int) -> Timing:
        profile = self._lab.profile
        links = profile.worker_link
        own = replace(
            profile,
            cpu_share=(profile.share_of(index, operation.case.cipher),),
            des_cpu_share=(),
            worker_link=links and (links[index % len(links)],),
        )
        timing = self._lab.time_on_workers(operation.run, 1, profile=own, pinned=False, skip=index)
        return self._with_readings(_checked(operation, timing), slice(index, index + 1))

    def _with_readings(self, timing: Timing, used: slice) -> Timing:
        workers = self._lab.pool.describe()[used]
        unslowed = max(self._lab.profile.shares(self._cipher)) == 1
        share_cores = unslowed and len({it.host for it in workers}) < len(workers)
        return replace(
            timing,
            flag=timing.flag or (SHARED_CORES if share_cores else ""),
            readings={
                WORK: sum(span.busy for span in timing.spans),
                SLOTS: sum(1 if self._slowed else it.cores for it in workers),
                FOREIGN: int(DISTURBED in timing.flag),
            },
        )


def _checked(operation: Operation, timing: Timing) -> Timing:
    if not operation.is_correct():
        raise wrong_bytes(operation.case, timing)
    return timing

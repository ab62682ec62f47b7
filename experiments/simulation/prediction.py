"""One job on a cluster that is already connected.

The mode, the cutter, the window, the checks and the scheduler are the product's own. Only the
storage and the transport are made up, so no kernel runs and the message takes no memory.
"""

from dataclasses import dataclass, field
from functools import cache
from random import Random
from typing import Any, NamedTuple

from ...common.errors import ClusterError, CounterchainError
from ...common.modes.base import MAX_PROCESSES, Mode
from ...common.modes.registry import MODES
from ...coordinator.hooks import CustomCoordinator, Executor
from ..lab.pinning import Pinned
from ..modes.throwaway import throwaway_options
from ..profiles import Profile
from .bounds import Bound
from .costs import REFERENCE, Costs, local_costs
from .executor import SimulatedRemote
from .extrapolation import Extrapolator, SteadyState
from .kernel_times import KernelTime, MeasuredKernels, at_speed
from .storage import SimulatedStorage
from .transport import SimulatedTransport

_RUNS, _MANY_TASKS = 5, 300
"""A short job's time depends on which workers get its last tasks, so the median run counts."""

_kernels_here, _costs_here = MeasuredKernels(), cache(local_costs)


@dataclass(frozen=True, kw_only=True)
class Job:
    size_bytes: int
    workers: int
    mode: str | None = None
    """One of `raw`, in memory. None is the job of `encrypt`, between files."""
    definition: Mode | None = field(default=None, compare=False)
    """What that name means, unless it is built in."""
    cipher: str | None = None
    """By default, the mode's first."""
    processes: int = MAX_PROCESSES
    shared: bool = False
    """Whether workers read and write the data themselves."""
    pinned: bool = False
    """Whether task j goes to worker j, one at a time, as in the papers' experiments."""

    @property
    def raw_mode(self) -> Mode:
        return self.definition or MODES[self.mode or "cc"]

    @property
    def cipher_name(self) -> str:
        return self.cipher or next(iter(self.raw_mode.keys))


class Prediction(NamedTuple):
    seconds: float
    bound: Bound
    extrapolated: bool
    overhead: float
    """The coordinator's seconds for the job and its tasks, apart from their bytes."""


def predict(
    job: Job,
    profile: Profile,
    speed: float | None = None,
    costs: Costs | None = None,
    kernel: KernelTime | None = None,
    tcp: bool = True,
) -> Prediction:
    """`speed` is the kernel's, in bytes a second on a whole core, in place of the profile's.

    Given either, the costs are by default the `REFERENCE`, and the answer is always the same.
    Given neither, the kernels and the costs are measured on this machine, once in a process.
    A `kernel` gives each task's time, in place of any speed. Without `tcp`, the links are as an
    experiment emulates them: shared evenly, and with no acknowledgements.
    """
    speed = speed or profile.kernel_speed
    kernel = kernel or (at_speed(speed) if speed else _kernels_here)
    costs = costs or (REFERENCE if speed else _costs_here())
    found = []
    for seed in range(_RUNS if tcp and profile.link and job.workers > 1 else 1):
        random = Random(seed) if tcp else None
        transport = SimulatedTransport(job.workers, profile, kernel, costs, random)
        found.append(_predict_once(job, profile, transport))
        if transport.usage.tasks > _MANY_TASKS:
            break
    return sorted(found)[len(found) // 2]


def _predict_once(job: Job, profile: Profile, transport: SimulatedTransport) -> Prediction:
    costs = transport.costs
    remote = SimulatedRemote(transport).ready()
    transport.connected = True
    try:
        _run(job, profile, Pinned(remote, job.workers) if job.pinned else remote, transport)
        seconds = transport.clock()
    except SteadyState as steady:
        seconds = steady.ends
    except ClusterError as error:
        raise CounterchainError(
            f"the simulated job fails after {transport.clock():,.0f} s: {error.message}",
            "a link is too slow to carry a task between two pings; raise its rate",
        ) from None
    bound = transport.usage.bound(transport.clock(), profile, job.cipher_name)
    scale = seconds / transport.clock() if seconds else 1
    overhead = costs.job + costs.task * transport.usage.tasks * scale
    return Prediction(seconds, bound, scale != 1, overhead)


def _run(job: Job, profile: Profile, executor: Executor, transport: SimulatedTransport) -> None:
    costs, on_files = transport.costs, job.shared or not job.mode
    per_byte = (costs.file / 2, costs.file / 2) if on_files else (0.0, costs.copy)
    source = SimulatedStorage(
        job.size_bytes, job.shared, lambda n: transport.spend(n * per_byte[0])
    )
    output = SimulatedStorage(0, job.shared, lambda n: transport.spend(n * per_byte[1]))
    coordinator = CustomCoordinator(executor, Extrapolator(transport, job.size_bytes))
    transport.spend(costs.file_job if on_files else costs.job)
    if job.mode:
        coordinator.encrypt_raw_file(source, output, **raw_options(job, profile))
    else:
        coordinator.encrypt_file(source, output, key=bytes(32), processes=job.processes)


def raw_options(job: Job, profile: Profile) -> dict[str, Any]:
    options = {"processes": job.processes, "backend": profile.backend_for(job.cipher_name)}
    return throwaway_options(job.raw_mode, job.cipher_name) | options

"""What a run's profile asks for, and its machines cannot give."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from .conditions import Run

_RUNS = 3
"""How often a slowed worker should get the host's token within each hold."""


def coarse_timers(run: Run) -> Iterator[str]:
    if run.conditions.network.emulated and run.conditions.machine.system.startswith("Windows"):
        yield "Windows sleeps for at least 0.5 ms, which each emulated link may add to a message"


def cautions(run: Run) -> Iterator[str]:
    profile, network = run.conditions.profile, run.conditions.network
    applied = network.kind == "shaped" and not (profile.worker_link or profile.latency)
    if profile.shapes_links and run.workers and not (network.emulated or applied):
        yield f"the profile's links ({profile.links_text}) are not applied: these are {network}"
    yield from coarse_timers(run)
    if profile.kernel_speed:
        yield "kernel_speed is for `simulate` alone: here the kernels run at their own speed"
    unslowed = Counter(
        it.host for n, it in enumerate(run.workers) if profile.share_of(n, "aes") == 1
    )
    cores, crowd = run.conditions.machine.cores, max(unslowed.values(), default=0)
    if profile.slows("aes") and not run.conditions.hosts and crowd > cores:
        yield (
            f"{crowd} workers have a CPU share of 1, so they share this machine's {cores} cores; "
            "to emulate a machine for each, make all shares small, as in [0.01, 0.005]"
        )
    for cipher in "aes", "des":
        slowed: dict[int, list[float]] = defaultdict(list)
        for index, worker in enumerate(run.workers):
            if (share := profile.share_of(index, cipher)) < 1:
                slowed[worker.host].append(share)
        shares = max(slowed.values(), key=sum, default=[])
        if len(shares) > 1 and sum(shares) > 1 / _RUNS:
            yield (
                f"one host cannot serve these CPU shares, which add up to {sum(shares):.3g}, and "
                f"its {len(shares)} workers may overrun; keep the sum under 1/{_RUNS}"
            )
            return

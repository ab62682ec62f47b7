"""What a run's profile asks for, and its machines cannot give."""

from collections import defaultdict
from collections.abc import Iterator

from .conditions import Run

_RUNS = 3
"""How often a slowed worker should get the host's token within each hold."""


def cautions(run: Run) -> Iterator[str]:
    profile, network = run.conditions.profile, run.conditions.network
    applied = network.kind == "shaped" and not (profile.worker_link or profile.latency)
    if profile.shapes_links and run.workers and not (network.emulated or applied):
        yield f"the profile's links ({profile.links_text}) are not applied: these are {network}"
    if profile.kernel_speed:
        yield "kernel_speed is for `simulate` alone: here the kernels run at their own speed"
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

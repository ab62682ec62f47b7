"""The run beside its simulation: how well that fits, and what it predicts for slower links."""

from dataclasses import replace
from statistics import median

from ...lab import (
    Basis,
    Claim,
    Data,
    Estimate,
    Finding,
    Missing,
    Plot,
    Samples,
    all_of,
    near,
    statistics,
)
from ...profiles import Profile, rate_text
from ...report import plots
from ...simulation import Job, predict
from ...simulation.costs import REFERENCE, Costs
from ...simulation.probed import profile_of
from .timing import (
    CIPHERS,
    FIXED_COST,
    HEADLINE_BYTES,
    MAIN,
    PROCESSES,
    gain,
)

RATES = (10**9, 10**8)
_TOLERANCE = 0.1


def _own_cluster(data: Data) -> Profile:
    if (conditions := data.run.conditions).network.kind == "unshaped":
        return conditions.profile.unshaped()
    return profile_of(data.run)


def _simulated(samples: Samples, profile: Profile, costs: Costs) -> float:
    """One case, whose kernel is as fast as its slowest worker found it."""
    case = samples.case
    size, count = case.size_bytes, case.processes
    share = min(profile.share_of(worker, case.cipher) for worker in range(count))
    speed = size / count / share / max(median(samples.column("compute")), 1e-9)
    job = Job(
        size_bytes=size,
        workers=count,
        mode=case.mode,
        cipher=case.cipher,
        processes=count,
        pinned=True,
    )
    return predict(job, profile, speed, costs, tcp=False).seconds


def _own_costs(data: Data) -> Costs:
    """The reference costs of a job and a task, scaled to fit the run's 1 kB jobs."""

    def scaled(by: float) -> Costs:
        it, curve = REFERENCE, REFERENCE.curve if data.run.conditions.hosts else 0.0
        return replace(
            it, job=by * it.job, task=by * it.task, hand_overs=by * it.hand_overs, curve=curve
        )

    tiny, profile = data.samples.where(series=FIXED_COST).by_case().values(), _own_cluster(data)
    free, usual = (sum(_simulated(it, profile, scaled(by)) for it in tiny) for by in (0, 1))
    measured = sum(median(it.column()) for it in tiny)
    return scaled(max(0.0, (measured - free) / (usual - free)))


def _at_usual_compute(samples: Samples) -> Estimate:
    """The simulation is given the kernel's median time, so its scatter is no error of the model."""
    computes = samples.column("compute")
    pairs = zip(samples.column(), computes, strict=True)
    return statistics.median([whole - own + median(computes) for whole, own in pairs])


def _follows_simulation(data: Data) -> Finding:
    if not (profile := _own_cluster(data)).shapes_links:
        raise Missing("it applies to emulated, shaped or real links")
    costs, main = _own_costs(data), data.samples.where(series=MAIN)
    cases = main.by_case().values()
    ratios = [_at_usual_compute(it) * (1 / _simulated(it, profile, costs)) for it in cases]
    errors = [ratio.value - 1 for ratio in ratios]
    close = sum(abs(error) <= _TOLERANCE for error in errors)
    ours = f"{close} of {len(errors)} cases; errors from {min(errors):+.1%} to {max(errors):+.1%}"
    holds = all_of(near(ratio, 1, _TOLERANCE) for ratio in ratios)
    return Finding.of(holds, ours, (*main.basis, Basis.MODELLED))


CLAIMS = [
    Claim(
        "Times follow the simulation",
        "",
        "every case",
        f"Each median of Figs. 4 to 6 is within {_TOLERANCE:.0%} of a simulation that is given the "
        "links, that case's kernel time, and the overhead of the run's 1 kB jobs.",
        _follows_simulation,
        own=True,
        evidence="links",
    ),
]


def slower_links(data: Data) -> Plot:
    network, costs = data.run.conditions.network, _own_costs(data)
    figure, panels = plots.panels(2, sharey=True)
    for cipher, axes in zip(CIPHERS, panels, strict=True):
        samples = data.samples.where(series=MAIN, cipher=cipher, size_bytes=HEADLINE_BYTES)
        cbc, cc = samples.where(mode="cbc"), samples.where(mode="cc").by("processes")
        plots.model(axes, {n: n for n in PROCESSES}, "no wire at all", ls=":")
        for rate, colour in zip(RATES, plots.COLOURS[1:], strict=False):
            profile = replace(_own_cluster(data), link=rate, worker_link=())
            one = _simulated(cbc, profile, costs)
            gains = {n: one / _simulated(cc[n], profile, costs) for n in cc}
            plots.model(axes, gains, f"modelled at {rate_text(rate)}", color=colour)
        ours = {n: gain(data, cipher, HEADLINE_BYTES, n) for n in cc}
        plots.curve(axes, ours, f"ours, {network}", ls="none", markersize=6, zorder=4)
        axes.set(title=f"{cipher.upper()}, 800 kB", xlabel="processes", xticks=PROCESSES)
    panels[0].set(ylabel="CC's speed-up over CBC", ylim=(0, None))
    plots.legend(figure)
    caption = (
        "The paper does not give its links' rate. Every byte crosses the coordinator's one link, "
        "which more workers do not widen. The curves are simulated, from this run's kernel times."
    )
    basis = (*samples.basis, Basis.MODELLED)
    return Plot("links", "The same job at 1 Gb/s and 100 Mb/s", caption, basis, figure)

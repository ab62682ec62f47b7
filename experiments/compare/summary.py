"""What a comparison says: its conclusion, what differs, and what to doubt."""

from collections import Counter
from collections.abc import Iterator

from ..lab.conditions import Run
from ..lab.findings import HOST_KEPT_UP
from ..report import quality
from ..words import listed
from .runs import FASTER, SLOWER, UNCLEAR, Comparison


def sentences(comparison: Comparison) -> Iterator[str]:
    baseline = comparison.baseline
    for side in comparison.others:
        ratios = [it for it in comparison.ratios if it.side is side]
        counts = Counter(it.verdict for it in ratios)
        cases = f"the geometric mean of {len(ratios)} cases" if ratios[1:] else "their one case"
        tally = ", ".join(f"{counts[it]} {it}" for it in (FASTER, SLOWER, UNCLEAR) if counts[it])
        seems = "seems" if any(it.spoiled for it in ratios) else "is"
        yield (
            f"In {comparison.experiment.name}, {side.label} {seems} "
            f"{comparison.overall(side):.2f} times as fast as {baseline.label}, "
            f"by {cases}: {tally}."
        )


def differences(comparison: Comparison) -> dict[str, list[str]]:
    """Each condition that is not the same on all sides, with its value on each."""
    found = [_conditions(side.data.run) for side in comparison.sides]
    names = dict.fromkeys(name for conditions in found for name in conditions)
    values = {name: [conditions.get(name, "not set") for conditions in found] for name in names}
    return {name: each for name, each in values.items() if len(set(each)) > 1}


def warnings(comparison: Comparison) -> Iterator[str]:
    for side in comparison.sides:
        said = quality.caveats(side.data)
        if side.lagged:
            said.append(
                f"It failed the check “{HOST_KEPT_UP.statement}”, "
                "so its emulated cases are inconclusive."
            )
        if unmatched := len(side.cases.keys() - set(comparison.cases)):
            said.append(
                f"{unmatched} of its {len(side.cases)} cases have no match, and are left out."
            )
        yield from (f"{side.label}, {comparison.experiment.name}: {it}" for it in said)


def _conditions(run: Run) -> dict[str, str]:
    asked = run.conditions
    profile, machine = asked.profile, asked.machine
    return {
        "format of results": f"version {run.format}",
        "form": "quick" if asked.quick else "full",
        "profile": profile.name,
        "back end": profile.backend,
        "CPU shares": ", ".join(f"{share:g}" for share in profile.shares("aes")),
        "DES's own CPU shares": ", ".join(f"{it:g}" for it in profile.des_cpu_share) or "none",
        "network": str(asked.network),
        "workers' links, Mb/s": ", ".join(f"{it / 1e6:g}" for it in profile.worker_link) or "none",
        "workers": str(asked.workers),
        "hosts": ", ".join(asked.hosts) or "local",
        "workers' versions": listed(sorted({it.version for it in run.workers}) or ["none"]),
        "CPU": machine.cpu,
        "cores": str(machine.cores),
        "system": machine.system,
        **machine.versions,
        **{f"option {name}": value for name, value in asked.options.items()},
    }

"""What every experiment's reader is told about the samples themselves."""

from collections import Counter
from dataclasses import asdict, astuple

from ...coordinator.hooks.clusters import Link
from ..lab import Basis, Data, Samples, Table, Verdict, statistics
from ..lab.cautions import coarse_timers
from ..lab.conditions import Run
from ..lab.findings import HOST_KEPT_UP
from ..lab.migration import relabelled
from ..lab.recorder import OVERRAN
from ..profiles import rate_text

EVERY_CASE = "every-case"
_NOISY_SHARE = 0.05


def caveats(data: Data) -> list[str]:
    """What a reader must know before believing any figure."""
    found = []
    if Basis.SCHEDULED in relabelled(data.samples.basis, data.run):
        found.append(
            "These are results of version 1, which told slowed workers how long to take: their "
            "times are scheduled rather than measured. Run the experiment again to measure them."
        )
    if not data.run.finished:
        found.append("This run is unfinished. Repeat its command to take the missing samples.")
    return found


def doubts(data: Data) -> list[str]:
    """What must precede a conclusion that is no claim, and so has no verdict."""
    if HOST_KEPT_UP.finding(data).verdict is not Verdict.NOT_REPRODUCED:
        return []
    return [
        "What follows is inconclusive, as the host did not keep up with its emulated workers. "
        "Close other programs, or use fewer workers, and run it again."
    ]


def warnings(data: Data) -> list[str]:
    samples, found = data.samples, [f"{it}." for it in coarse_timers(data.run)]
    if max(data.run.conditions.profile.cpu_share) == 1 and _on_shared_cores(data):
        found.append(
            "Workers that are not slowed share a machine, so times on several of them show "
            "that machine's cores rather than a cluster."
        )
    for flag, count in Counter(s.timing.flag for s in samples if s.timing.flag).items():
        found.append(f"{count} of {len(samples)} samples are flagged, and still counted: {flag}.")
    if any(OVERRAN in sample.timing.flag for sample in samples):
        found.append(
            "For fewer overruns, close other programs and run again, or use fewer workers, or a "
            "profile with a smaller cpu_share."
        )
    cases = [group.column() for group in samples.by_case().values()]
    outliers = sum(
        statistics.outliers(times) for times in cases if len(times) >= statistics.MIN_SAMPLES
    )
    if outliers:
        noisy = outliers > _NOISY_SHARE * len(samples)
        advice = " The machine was noisy: close other programs and run again." if noisy else ""
        found.append(f"{outliers} of {len(samples)} samples are outliers, and kept.{advice}")
    if few := sum(len(times) < statistics.MIN_SAMPLES for times in cases):
        found.append(
            f"{few} of {len(cases)} cases have under {statistics.MIN_SAMPLES} samples, so their "
            "intervals are wide. More samples would decide more."
        )
    return found


def _on_shared_cores(data: Data) -> bool:
    shared = data.run.machines < len(data.run.workers)
    return shared and any(sample.timing.workers > 1 for sample in data.samples)


def appendix(data: Data) -> list[Table]:
    tables = [_workers(data.run)] if data.run.workers else []
    return [*tables, _cases(data.samples, data.run)] if data.samples else tables


def _workers(run: Run) -> Table:
    links = run.links.workers if run.links else {}
    rows = [
        [name, str(host), str(cores), ", ".join(backends), version, *_link(links.get(name))]
        for name, host, cores, backends, version in map(astuple, run.workers)
    ]
    if run.links:
        rows.append(["all at once", "", "", "", "", *_link(run.links.coordinator)])
    header = ["worker", "machine", "cores", "back ends", "version", "round trip", "up", "down"]
    caption = "Workers on one machine share its cores. The links were measured before the run."
    if not run.links:
        header, rows = header[:-3], [row[:-3] for row in rows]
        caption = "Workers on one machine share its cores."
    return Table("The workers and their links", caption, (Basis.MEASURED,), header, rows)


def _link(link: Link | None) -> list[str]:
    if not link:
        return ["", "", ""]
    return [f"{link.round_trip * 1e3:.2f} ms", rate_text(link.up), rate_text(link.down)]


def _cases(samples: Samples, run: Run) -> Table:
    groups = sorted(samples.by_case().items(), key=lambda item: list(asdict(item[0]).values()))
    rows = [
        [
            *map(str, asdict(case).values()),
            "+".join(group.by("backend")),
            ", ".join(relabelled(group.basis, run)),
            str(len(group)),
            str(sum(bool(sample.timing.flag) for sample in group)),
            *(f"{e * 1e3:.2f}" for e in (group.median(), group.mean())),
        ]
        for case, group in groups
    ]
    columns = [name.replace("_", " ") for name in asdict(groups[0][0])]
    header = [*columns, "back end", "basis", "samples", "flagged", "median, ms", "mean, ms"]
    basis = relabelled(samples.basis, run)
    return Table("Every case", "With 95% intervals.", basis, header, rows, stem=EVERY_CASE)

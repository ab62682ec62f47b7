"""What `simulate` prints."""

import json
from collections.abc import Iterator, Mapping, Sequence

import click

from ...common.platform.machine import cpu_name
from ...common.platform.status_line import in_bytes
from ..lab import Basis, Estimate, Table
from ..profiles import Profile
from ..report.crossover import Crossover
from ..report.terminal import print_table, to_three_figures
from ..words import counted, size_text
from . import costs
from .bounds import Bound
from .prediction import Job, Prediction

_TOO_CLOSE = 0.03
"""The model is not trusted to tell apart two times that differ by less than this share."""
_BOUNDS = {
    Bound.KERNEL: "kernel: the workers' cores take the most time.",
    Bound.LINK: "link: the network takes the most time. Without --shared, all data crosses it.",
    Bound.COORDINATOR: "coordinator: its own work takes the most time; more workers do not help.",
    Bound.STRAGGLER: "straggler: one slow worker holds up the others.",
}

Found = Mapping[Job, Prediction]


def print_json(runs: Sequence[tuple[int, Job]], found: Found, profile: Profile) -> None:
    rows = [
        {
            "workers": asked,
            **found[job]._asdict(),
            "mode": job.mode,
            "cipher": job.cipher_name,
            "size_bytes": job.size_bytes,
            "processes": job.processes,
            "workers_used": job.workers,
            "shared": job.shared,
        }
        for asked, job in runs
    ]
    document = {
        "basis": Basis.MODELLED,
        "profile": profile.name,
        "assumes": _assumptions(profile, found),
    }
    click.echo(json.dumps({**document, "runs": rows, "crossovers": [*sentences(found)]}, indent=2))


def print_text(found: Found, profile: Profile) -> None:
    rows = [
        [
            job.cipher_name.upper(),
            size_text(job.size_bytes),
            _name(job, found),
            it.bound,
            "~" * it.extrapolated + _time(it.seconds),
            to_three_figures(job.size_bytes / it.seconds / 1e6),
        ]
        for job, it in sorted(found.items(), key=lambda it: (it[0].cipher_name, it[0].size_bytes))
    ]
    caption = _assumptions(profile, found)
    if any(it.extrapolated for it in found.values()):
        caption += "\nA time after ~ is extrapolated from the job's steady rate."
    for bound in dict.fromkeys(it.bound for it in found.values()):
        caption += f"\nBound by {_BOUNDS[bound]}"
    header = ["cipher", "size", "job", "bound", "time", "MB/s"]
    print_table(Table("", caption, (Basis.MODELLED,), header, rows), text_columns=4)
    if lines := list(sentences(found)):
        click.echo("\n".join(["", *lines]))


def sentences(found: Found) -> Iterator[str]:
    """From which size each job beats the baseline, which is chosen as in a sweep."""
    if len({job.mode for job in found}) == len({job.size_bytes for job in found}) == 1:
        return
    for cipher in dict.fromkeys(job.cipher_name for job in found):
        jobs = [job for job in found if job.cipher_name == cipher]
        curves: dict[str, dict[int, Prediction]] = {}
        for job in jobs:
            curves.setdefault(_name(job, found), {})[job.size_bytes] = found[job]
        first = min(jobs, key=lambda job: (job.mode != "cbc", job.workers, job.processes))
        baseline = curves.pop(against := _name(first, found))
        for name, curve in curves.items():
            gains = {size: _speedup(baseline[size], curve[size]) for size in curve}
            yield f"Over {cipher.upper()}, {Crossover.of_speedups(gains).sentence(name, against)}."


def _speedup(baseline: Prediction, rival: Prediction) -> Estimate:
    """The coordinator's overheads may double from one minute to the next, and decide short jobs."""
    gain = baseline.seconds / rival.seconds
    low, high = sorted(
        (gain, (baseline.seconds + baseline.overhead) / (rival.seconds + rival.overhead))
    )
    return Estimate(gain, low / (1 + _TOO_CLOSE), high * (1 + _TOO_CLOSE))


def _name(job: Job, found: Found) -> str:
    """The chains are counted where the workers alone would not tell two jobs apart."""
    counts = {it.processes for it in found if (it.mode, it.workers) == (job.mode, job.workers)}
    plain = len(counts) == 1 or (job.mode and job.processes == job.workers)
    chains = "" if plain else f" in {counted(job.processes, 'process')}"
    return f"{job.mode or 'encrypt'}{chains} on {counted(job.workers, 'worker')}"


def _time(seconds: float) -> str:
    return (
        f"{to_three_figures(seconds * 1e3)} ms" if seconds < 1 else f"{to_three_figures(seconds)} s"
    )


def _assumptions(profile: Profile, found: Found) -> str:
    reference = f"the coordinator has the costs measured on {costs.REFERENCE_CPU}"
    kernels, timed = f"Its {profile.backend} kernels", f"were timed just now, on {cpu_name()}"
    if profile.kernel_speed:
        speeds = f"A core does {in_bytes(profile.kernel_speed)}/s, and {reference}."
    elif costs.MEASURABLE:
        speeds = f"{kernels} and the coordinator {timed}."
    else:
        speeds = f"{kernels} {timed}, and {reference}."
    lines = [f"Profile {profile.name}: {profile.workers_text}; links {profile.links_text}.", speeds]
    if not profile.kernel_speed:
        lines.append("Such timings vary from run to run. `kernel_speed` in a profile fixes them.")
    if any(job.shared for job in found):
        lines.append("Workers read and write the data themselves, on storage that never limits.")
    if any(job.shared and not job.mode and job.workers > 1 for job in found):
        lines.append("If there are several, a second one repeats each task, to check it.")
    return "\n".join(lines)

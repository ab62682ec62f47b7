"""A sweep in figures and in words."""

from collections.abc import Sequence

from ..lab import Data, Missing, Samples, Table
from ..report.quality import doubts
from ..report.terminal import to_three_figures
from ..words import size_text
from .contenders import fields
from .plan import TRACE


def medians(data: Data) -> Table:
    found, rows, on_workers = fields(data), [], bool(data.run.conditions.workers)
    for field in found:
        speedups = [it.speedups(field.baseline) for it in field.contenders]
        for size in field.sizes:
            for it, gains in zip(field.contenders, speedups, strict=True):
                if size not in it.times:
                    continue
                time, gain = it.times[size], f"{gains[size]:.2f}" if size in gains else ""
                rows.append(
                    [
                        field.cipher.upper(),
                        size_text(size),
                        it.name,
                        *([_workers_used(it.by_size[size])] if on_workers else []),
                        to_three_figures(time * 1e3),
                        to_three_figures(size / time.value / 1e6),
                        "baseline" if it is field.baseline else gain,
                    ]
                )
    header = [
        "cipher",
        "size",
        "job",
        *["used"] * on_workers,
        "median, ms",
        "MB/s",
        "times as fast",
    ]
    taken = _range([len(samples) for samples in data.samples.by_case().values()])
    caption = (
        f"Medians of {taken} samples, with 95% intervals, on {data.run.conditions.machine.cpu}."
    )
    return Table("Medians", caption, data.samples.basis, header, rows)


def sentences(data: Data) -> list[str]:
    found = [field.sentence(rival) for field in fields(data) for rival in field.rivals]
    return _with_own_modes(data, found) if found else []


def headline(data: Data) -> str:
    if not (widest := [it.sentence(it.widest_rival) for it in fields(data) if it.rivals]):
        raise Missing("nothing ran against the baseline")
    return "\n".join(_with_own_modes(data, widest))


def _with_own_modes(data: Data, found: list[str]) -> list[str]:
    """Whoever wrote a mode wants to know how it does against the others on equal terms."""
    own = [it.removeprefix(TRACE) for it in data.run.conditions.options if it.startswith(TRACE)]
    for field in fields(data):
        found += [field.sentence(*pair) for mode in own for pair in field.level_with(mode)]
    caution = (
        "A mode written in Python runs on a general kernel, which is slower than a built-in mode's "
        "own. To compare designs alone, write the other mode in Python too."
    )
    mixed = 0 < len(own) < len(data.samples.by("mode"))
    return [*doubts(data), *dict.fromkeys(found), *[caution] * mixed]


def _workers_used(samples: Samples) -> str:
    """The scheduler leaves out a worker that would only hold the job up."""
    return _range(samples.column("workers"))


def _range(counts: Sequence[float]) -> str:
    return f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else str(counts[0])

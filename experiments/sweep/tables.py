"""A sweep in figures and in words."""

from ..lab import Data, Missing, Samples, Table
from ..report.quality import doubts
from ..report.terminal import to_three_figures
from ..words import range_text, size_text
from .curves import by_cipher
from .plan import TRACE


def medians(data: Data) -> Table:
    found, rows, on_workers = by_cipher(data), [], bool(data.run.conditions.workers)
    for cipher in found:
        speedups = [it.speedups(cipher.baseline) for it in cipher.curves]
        for size in cipher.sizes:
            for it, gains in zip(cipher.curves, speedups, strict=True):
                if size not in it.times:
                    continue
                time, gain = it.times[size], f"{gains[size]:.2f}" if size in gains else ""
                rows.append(
                    [
                        cipher.name,
                        size_text(size),
                        it.name,
                        *([_workers_used(it.by_size[size])] if on_workers else []),
                        to_three_figures(time * 1e3),
                        to_three_figures(size / time.value / 1e6),
                        "baseline" if it is cipher.baseline else gain,
                    ]
                )
    header = [
        "cipher",
        "size",
        "job",
        *["workers used"] * on_workers,
        "median, ms",
        "MB/s",
        "times as fast",
    ]
    taken = range_text([len(samples) for samples in data.samples.by_case().values()])
    profile, cpu = data.run.conditions.profile, data.run.conditions.machine.cpu
    caption = f"Medians of {taken} samples, with 95% intervals, on {cpu}.\n"
    caption += f"Profile {profile.name}: the {profile.backend} back end"
    caption += f", on {profile.workers_text}." if on_workers else "."
    return Table("Medians", caption, data.samples.basis, header, rows)


def sentences(data: Data) -> list[str]:
    found = [
        cipher.sentence(challenger)
        for cipher in by_cipher(data)
        for challenger in cipher.challengers
    ]
    return _with_own_modes(data, found) if found else []


def headline(data: Data) -> str:
    if not (
        widest := [it.sentence(it.widest_challenger) for it in by_cipher(data) if it.challengers]
    ):
        raise Missing("nothing ran against the baseline")
    return "\n".join(_with_own_modes(data, widest))


def _with_own_modes(data: Data, found: list[str]) -> list[str]:
    """Whoever wrote a mode wants to know first how it does against others on equal terms."""
    own = [it.removeprefix(TRACE) for it in data.run.conditions.options if it.startswith(TRACE)]
    first = [
        it.sentence(*two) for it in by_cipher(data) for mode in own for two in it.peers_of(mode)
    ]
    caution = (
        "A mode written in Python runs on a general kernel, which is slower than a built-in mode's "
        "own. To compare designs alone, write the other in Python too, as "
        "examples/counter_chain.py does for cc."
    )
    mixed = 0 < len(own) < len(data.samples.by("mode"))
    return [*doubts(data), *dict.fromkeys(first + found), *[caution] * mixed]


def _workers_used(samples: Samples) -> str:
    """The scheduler leaves out a worker that would only hold the job up."""
    return range_text(samples.column("workers"))

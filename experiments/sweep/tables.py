"""A sweep in figures and in words."""

from ..lab import Data, Missing, Table
from ..lists import size_text
from ..terminal import to_three_figures
from .contenders import fields


def medians(data: Data) -> Table:
    found, rows = fields(data), []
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
                        to_three_figures(time * 1e3),
                        to_three_figures(size / time.value / 1e6),
                        "baseline" if it is field.baseline else gain,
                    ]
                )
    header = ["cipher", "size", "job", "median, ms", "MB/s", "times as fast"]
    counts = sorted({len(samples) for samples in data.samples.by_case().values()})
    taken = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
    caption = f"Medians with 95% intervals; samples of each case: {taken}."
    return Table("Medians", caption, data.samples.basis, header, rows)


def sentences(data: Data) -> list[str]:
    return [field.sentence(rival) for field in fields(data) for rival in field.rivals]


def headline(data: Data) -> str:
    if not (widest := [it.sentence(it.widest_rival) for it in fields(data) if it.rivals]):
        raise Missing("nothing ran against the baseline")
    return " ".join(widest)

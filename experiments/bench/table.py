"""The results for a person: tables that fit 100 columns, a line as each row is measured."""

import statistics
import textwrap
from collections.abc import Iterable, Iterator, Sequence

import click

from ...common import _native
from ..lab.conditions import Machine
from ..report.terminal import to_three_figures
from ..words import size_text
from .rows import GROWTH_ALLOWED, PEAK_GOAL, Comparison, Footprint, Growth, Row, Skipped

WIDTH = 100

_COMPARISON = "{:<23} {:>7} {:<7} {:>7} {:>6} {:<4} {:>3} {:<9} {} {:<6} {:>7} {:>4}"
_FOOTPRINT = "{:<32} {:>7} {:>7} {:>9}  {:<7} {}"
_GROWTH = "{:<23} {:>8} {:>8}  {:<20} {:>3}  {}"
_NOISY = 0.1

_LEGEND = (
    "Speeds are GB/s, unless a time is shown. cc/16 is Counter Chain with 16 processes. A ratio is "
    "our speed over the peer's: the median of n paired runs, ± its 95% interval. The limit is "
    "what the AES unit (AES), the wait for each block before (chain), a copy (memory), an echo "
    "(link) or bare Python allows here, and a goal with * lies beyond it. Every output was checked."
)


def heading(machine: Machine) -> Iterator[str]:
    backends = f"back ends {_native.resolve('aes', None)} and {_native.resolve('des', None)}"
    yield from textwrap.wrap(f"{machine.cpu}, {machine.cores} cores, {backends}", WIDTH)
    versions = (f"{name} {version}" for name, version in machine.versions.items())
    yield from textwrap.wrap(", ".join([machine.system, *versions]), WIDTH)


def table(name: str, title: str, rows: Iterable[Row]) -> Iterator[str]:
    yield ""
    yield f"{click.style(name, bold=True)}: {title}"
    has_header = False
    for row in rows:
        if not has_header and not isinstance(row, Skipped):
            has_header = True
            yield click.style(_header(row).rstrip(), dim=True)
        yield line(row).rstrip()


def line(row: Row) -> str:
    match row:
        case Skipped(work, reason):
            return f"{work:<23} not run: {reason}"
        case Footprint(work, size, usage):
            costs = (f"{1e9 * seconds / size:.2f}" for seconds in usage[:2])
            peak, goal = f"{usage.peak_bytes / 1e6:.0f}", f"{PEAK_GOAL / 1e6:.0f} MB"
            return _FOOTPRINT.format(work, peak, *costs, goal, _verdict(row.met))
        case Growth(work, by_size):
            small, large = by_size.values()
            medians = (to_three_figures(statistics.median(each)) for each in (small, large))
            verdict = click.style(row.verdict, fg="green" if all(row.met) else "red")
            return _GROWTH.format(work, *medians, f"{row.ratio:.2f}", len(small), verdict)
        case Comparison(work, size, peer, pairs, goals, limit):
            return _COMPARISON.format(
                work,
                _speed(size, row.our_seconds),
                peer,
                _speed(size, row.peer_seconds),
                f"{row.ratio.value:.{2 if row.ratio.value < 99 else 0}f}×",
                f"±{_spread(row):.0%}" if _spread(row) < 0.99 else "wide",
                len(pairs),
                " ".join(f"{goal:g}×{'*' * row.beyond_limit(goal)}" for goal in goals),
                _verdict(row.met),
                limit.name if limit else "",
                _speed(size, size / limit.bytes_per_second) if limit else "",
                f"{row.share:.0%}" if limit else "",
            )


def summary(rows: Sequence[Row]) -> Iterator[str]:
    met = [goal for row in rows if not isinstance(row, Skipped) for goal in row.met]
    comparisons = [row for row in rows if isinstance(row, Comparison)]
    notes = [_LEGEND] if comparisons else []
    if any(isinstance(row, Growth) for row in rows):
        notes.append(
            f"A cost is flat if the whole 95% interval of its growth is within {GROWTH_ALLOWED}×. "
            "CPU time is less that of an empty input."
        )
    if noisy := sum(_spread(row) > _NOISY for row in comparisons):
        notes.append(
            f"Noisy rows, wider than ±{_NOISY:.0%}: {noisy}. "
            "Stop other programs, or raise --seconds."
        )
    for note in [*notes, f"Goals met: {sum(met)} of {len(met)}."]:
        yield ""
        yield from textwrap.wrap(note, WIDTH)


def _header(row: Row) -> str:
    if isinstance(row, Footprint):
        return _FOOTPRINT.format("work", "peak MB", "ns/B", "CPU ns/B", "goal", "")
    if isinstance(row, Growth):
        return _GROWTH.format("work", *map(size_text, row.costs), "growth", "n", "")
    ratio = "ratio", "", "n", "goal", " " * 6
    return _COMPARISON.format("work", "ours", "peer", "", *ratio, "limit", "", "used")


def _spread(row: Comparison) -> float:
    return (row.ratio.high - row.ratio.low) / 2 / row.ratio.value


def _speed(size: int, seconds: float) -> str:
    if size >= 1 << 20:
        speed = size / seconds / 1e9
        return to_three_figures(speed) if speed >= 0.01 else f"{speed:.5f}"
    for unit, each in ("µs", 1e-6), ("ms", 1e-3):
        if seconds < 999.5 * each:
            return f"{seconds / each:.3g} {unit}"
    return f"{seconds:.3g} s"


def _verdict(met: Sequence[bool]) -> str:
    """Padded before it is coloured. A row without a goal is there to show that it works."""
    if all(met):
        text, colour = "met" if met else "intact", "green"
    else:
        text, colour = (f"{sum(met)} of {len(met)}", "yellow") if any(met) else ("short", "red")
    return click.style(text.ljust(6), fg=colour)

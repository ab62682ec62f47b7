"""The paper's claims about speed, each with the rule that decides it.

Its 15 MB/s is AES in software, so `textbook` stands in for it wherever one size is enough.
"""

import math
from collections.abc import Iterator
from functools import partial
from operator import sub

from ....common.modes.sector_cbc import SECTOR_SIZES
from ...lab import (
    Claim,
    Data,
    Estimate,
    Finding,
    Missing,
    Samples,
    above,
    all_of,
    estimate,
    speedup,
    within,
)
from ...profiles import TEXTBOOK
from ..sanity import sanity_check
from .timing import PAPER, SECTORS, SERIAL, TABLE

SMALLEST, LARGEST = min(SECTOR_SIZES), max(SECTOR_SIZES)
_FIG4 = PAPER["fig4_100_mb_s"]["cbc"] / PAPER["fig4_100_mb_s"]["parallel"]


def gain(samples: Samples, sector_bytes: int = SMALLEST) -> Estimate:
    """How many times as fast as serial CBC sector CBC is, among samples of one size."""
    return speedup(samples.where(mode=SERIAL), samples.where(sector_bytes=sector_bytes))


def _on_all_cores(least: float, data: Data) -> Finding:
    cores, samples = data.cores, data.samples.where(series=TEXTBOOK)
    found = speedup(
        samples.where(mode=SERIAL), samples.where(sector_bytes=SMALLEST, processes=cores)
    )
    if cores < least:
        raise Missing(f"that takes {math.ceil(least)} cores, and {cores} gave {found:.2f}")
    return Finding.of(within(found, least), f"{found:.2f} on {cores} cores")


def _gain_claim(statement: str, source: str, times: float) -> Claim:
    rule = (
        f"On textbook, with {SMALLEST}-byte sectors and all cores, it is at least {times:.1f} "
        "times as fast as serial CBC. Fewer cores than that cannot test it."
    )
    return Claim(
        statement,
        source,
        f"{times:.1f} times",
        rule,
        partial(_on_all_cores, times),
        evidence="sectors",
    )


def _by_size(data: Data) -> list[Samples]:
    return list(data.samples.where(series=TABLE).by("size_bytes").values())


def _at_every_size(data: Data) -> Finding:
    gains = [gain(samples) for samples in _by_size(data)]
    values = [each.value for each in gains]
    holds = all_of(within(each, PAPER["speedup"]) for each in gains)
    return Finding.of(holds, f"{min(values):.1f} to {max(values):.1f} times, at {len(gains)} sizes")


def _saving_grows(data: Data) -> Finding:
    sizes = _by_size(data)
    if len(sizes) < 2:
        raise Missing("only one size was timed")
    first, last = (
        (it.where(mode=SERIAL), it.where(sector_bytes=SMALLEST)) for it in (sizes[0], sizes[-1])
    )
    growth = estimate(lambda a, b, c, d: (c - d) - (a - b), *first, *last)
    ours = f"from {estimate(sub, *first):.2f} s to {estimate(sub, *last):.2f} s"
    return Finding.of(above(growth, 0), ours)


def _large_sectors_win(data: Data) -> Finding:
    samples = data.samples.where(series=TEXTBOOK, mode=SECTORS, processes=1)
    ratio = speedup(samples.where(sector_bytes=SMALLEST), samples.where(sector_bytes=LARGEST))
    return Finding.of(above(ratio, 1), f"{ratio:.2f} times as fast")


def _seconds(data: Data) -> Finding:
    serial = data.samples.where(series=TEXTBOOK, mode=SERIAL)
    rate = serial.rate().value / 1e6
    raise Missing(f"textbook CBC runs at {rate:,.0f} MB/s on this CPU")


def _gains_per_thread(data: Data) -> Iterator[Estimate]:
    for sized in data.samples.where(series=TEXTBOOK, mode=SECTORS).by("sector_bytes").values():
        for threads, samples in sized.by("processes").items():
            if threads > 1:
                yield speedup(sized.where(processes=1), samples) * (1 / threads)


SANITY_CHECK = sanity_check(
    _gains_per_thread, "Each sector size on textbook, against one thread.", "sectors"
)

CLAIMS = [
    _gain_claim("Sector CBC is faster than serial CBC", "Abstract", PAPER["speedup"]),
    _gain_claim("Its sample run gains far more than its table", "Fig. 4", _FIG4),
    Claim(
        "It is faster at every size",
        "Table 1",
        "1.3 to 2.1 times, from 100 MB to 5 GB",
        f"On the tuned back end, with {SMALLEST}-byte sectors and all cores, it is at least "
        f"{PAPER['speedup']} times as fast at each size.",
        _at_every_size,
        evidence="table-1",
    ),
    Claim(
        "The time saved grows with the size",
        "Section 4",
        "from 1.7 s to 105 s",
        "The saving at the largest size is more than that at the smallest.",
        _saving_grows,
        evidence="sizes",
    ),
    Claim(
        "Larger sectors are faster",
        "Sections 4 and 5",
        "no figure",
        f"On one textbook thread, sectors of {LARGEST} bytes are faster than those of {SMALLEST}.",
        _large_sectors_win,
        evidence="sectors",
    ),
    Claim(
        "The times themselves",
        "Table 1",
        f"serial CBC at {PAPER['size_mb'][0] / PAPER['cbc_s'][0]:.0f} MB/s",
        "They belong to its program and its machine, so only ratios are judged.",
        _seconds,
        evidence="table-1",
    ),
]

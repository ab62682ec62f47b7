"""The paper's claims about speed, each with the rule that decides it.

It ran AES in software, so its claims are judged on `textbook`.
"""

from collections.abc import Iterator
from functools import partial

from ...lab import (
    Claim,
    Data,
    Estimate,
    Finding,
    Missing,
    Samples,
    above,
    all_of,
    below,
    speedup,
    statistics,
    within,
)
from ...profiles import TEXTBOOK, TUNED
from ..sanity import sanity_check
from .timing import BUFFERS, CTR, OFB, PAPER, ROWS, VARIANTS

_LARGEST, _SMALLEST = max(BUFFERS), min(BUFFERS)
_BEST = PAPER["best_gain_percent"]
BEST_BUFFER = 64_000
"""Where its first machine gained the most."""


def gain(data: Data, series: str, row: str, buffer: int) -> Estimate:
    """How many times as fast as serial OFB a row is."""
    samples = data.samples.where(series=series, buffer_bytes=buffer)
    return speedup(samples.where(mode=OFB), samples.where(mode=row))


def _row(data: Data, row: str) -> Samples:
    if data.cores < ROWS[row].threads:
        raise Missing("two threads need two cores, and this machine has one")
    return data.samples.where(series=TEXTBOOK, mode=row)


def _two_threads(data: Data, variant: str, buffer: int) -> Estimate:
    rows = (_row(data, row).where(buffer_bytes=buffer) for row in (OFB, f"2x128-{variant}"))
    return speedup(*rows)


def _gains(variant: str, buffer: int, least: float, data: Data) -> Finding:
    times = _two_threads(data, variant, buffer)
    return Finding.of(within(times, least), f"{times:.2f} times as fast")


def _gain_claim(variant: str, buffer: int, percent: float, source: str) -> Claim:
    times = round(1 + percent / 100, 2)
    return Claim(
        f"Two {variant.upper()} threads beat serial OFB, with a buffer of {buffer:,} bytes",
        source,
        f"{times:.2f} times as fast (+{percent}%)",
        "On textbook our gain is at least the paper's.",
        partial(_gains, variant, buffer, times),
        evidence="gains",
    )


def _small_buffers_lose(data: Data) -> Finding:
    xex, xe = (_two_threads(data, variant, _SMALLEST) for variant in VARIANTS)
    holds = all_of(below(it, 1) for it in (xex, xe))
    return Finding.of(holds, f"XEX {xex:.2f}, XE {xe:.2f} times as fast")


def _small_buffers_slow_ofb(data: Data) -> Finding:
    by_buffer = _row(data, OFB)
    cost = speedup(*(by_buffer.where(buffer_bytes=size) for size in (_SMALLEST, _LARGEST)))
    return Finding.of(within(cost, 1.5), f"{cost:.2f} times as long")


def _paired_speedup(data: Data, row: str, other: str) -> Estimate:
    """How many times as fast as `other` a row is: the median over like buffers and repeats."""
    ours, theirs = (
        {(s.get("buffer_bytes"), s.repeat): s.timing.seconds for s in _row(data, name)}
        for name in (row, other)
    )
    if not (pairs := sorted(ours.keys() & theirs.keys())):
        raise Missing(f"no samples of {row} and {other} pair up")
    return statistics.median([theirs[pair] / ours[pair] for pair in pairs])


def _beats(winner: str, losers: list[str], data: Data) -> Finding:
    ratios = [_paired_speedup(data, winner, loser) for loser in losers]
    least = min(ratios, key=lambda ratio: ratio.low)
    return Finding.of(all_of(above(ratio, 1) for ratio in ratios), f"{least:.2f} times as fast")


def _tweak_is_cheap(data: Data) -> Finding:
    xex, xe = (_paired_speedup(data, OFB, f"1x256-{variant}") for variant in VARIANTS)
    holds = all_of(within(it, most=1.15) for it in (xex, xe))
    return Finding.of(holds, f"XEX {xex:.2f}, XE {xe:.2f} times as long")


def _milliseconds(data: Data) -> Finding:
    samples = _row(data, OFB).where(buffer_bytes=_LARGEST)
    megabytes = samples.size / 1e6
    raise Missing(
        f"{samples.mean().value * 1e3:,.0f} ms for {megabytes:g} MB, in Rust, on this CPU"
    )


def _interleaving_wins(data: Data) -> Finding:
    tuned = data.samples.where(series=TUNED)
    xex, xe = (
        speedup(tuned.where(mode=OFB), tuned.where(mode=f"2x128-{variant}", buffer_bytes=0))
        for variant in VARIANTS
    )
    if "portable" in tuned.by("backend"):
        raise Missing("the portable back end does not interleave the chains")
    holds = all_of(above(it, 1) for it in (xex, xe))
    return Finding.of(holds, f"XEX {xex:.2f}, XE {xe:.2f} times as fast")


def _gains_per_thread(data: Data) -> Iterator[Estimate]:
    for variant in VARIANTS:
        one, two = (_row(data, f"{threads}x128-{variant}") for threads in (1, 2))
        for buffer, samples in two.by("buffer_bytes").items():
            yield speedup(one.where(buffer_bytes=buffer), samples)


SANITY_CHECK = sanity_check(
    _gains_per_thread,
    "On textbook, two chains on two threads against one alone.",
    "tables-textbook",
)

CLAIMS = [
    _gain_claim("xex", BEST_BUFFER, _BEST["xex"], "Table BI"),
    _gain_claim("xe", BEST_BUFFER, _BEST["xe"], "Table BIII"),
    _gain_claim("xe", 512_000, _BEST["xe_second_machine"], "Table BIV"),
    Claim(
        f"With a buffer of {_SMALLEST:,} bytes, two threads lose to serial OFB",
        "Tables BI to BIV",
        "0.77 to 0.95 times as fast",
        "On textbook both variants' gains are below 1.",
        _small_buffers_lose,
        evidence="gains",
    ),
    Claim(
        "The smallest buffer slows serial OFB too",
        "Tables BI and BII",
        "2.7 and 1.6 times as long as with the largest",
        "On textbook it takes at least 1.5 times as long.",
        _small_buffers_slow_ofb,
        evidence="tables-textbook",
    ),
    Claim(
        "XE is faster than XEX",
        "Section 5",
        "1.00 to 1.15 times as fast",
        "On two textbook threads, paired buffer by buffer, the gain is over 1.",
        partial(_beats, "2x128-xe", ["2x128-xex"]),
        evidence="tables-textbook",
    ),
    Claim(
        "The tweak adds little to one AES-256 chain",
        "Tables BI to BIV",
        "0.97 to 1.13 times as long as OFB",
        "On textbook, paired buffer by buffer, neither variant takes over 1.15 times as long.",
        _tweak_is_cheap,
        evidence="tables-textbook",
    ),
    Claim(
        "CTR on two threads beats both new modes",
        "Section 5",
        "1.6 to 4.4 times as fast",
        "On textbook, paired buffer by buffer, its gain against each is over 1.",
        partial(_beats, CTR, [f"2x128-{variant}" for variant in VARIANTS]),
        evidence="tables-textbook",
    ),
    Claim(
        "The times themselves",
        "Tables BI to BIV",
        f"{PAPER['i7-4700mq'][OFB][0]:,.0f} ms for serial OFB at best",
        "They belong to its Java program and its two laptops, so only ratios are judged.",
        _milliseconds,
        evidence="tables-textbook",
    ),
    Claim(
        "With hardware AES, one core that interleaves both chains beats serial OFB",
        "",
        "up to 1.4 times as fast: 14 rounds over 10",
        "On the tuned back end both variants' gains are over 1.",
        _interleaving_wins,
        own=True,
        evidence="tables-tuned",
    ),
]

"""The paper's claims about speed, each with the rule that decides it."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

import numpy as np

from ...lab import (
    Answer,
    Basis,
    Claim,
    Data,
    Estimate,
    Finding,
    Missing,
    Samples,
    above,
    all_of,
    any_of,
    estimate,
    near,
    speedup,
    within,
)
from ...published import published
from .timing import (
    BEYOND,
    CIPHERS,
    HEADLINE_BYTES,
    KB,
    MAIN,
    PROCESSES,
    WORKERS,
    gain,
    percent_saved,
    require_workers,
)

PAPER = published("counter-chain")
_MAX_POINTS = 5
_TOLERANCE = 0.1
_SUPERLINEAR = 1.2


def main_basis(data: Data) -> tuple[Basis, ...]:
    return data.samples.where(series=MAIN).basis


def formatted(values: Iterable[float | Estimate], spec: str) -> str:
    return ", ".join(format(value, spec) for value in values)


def _time_ratio(ours: Samples, theirs: Samples) -> Estimate:
    """The ratio of two series' median times, averaged over the sizes."""
    a, b = ours.by("size_bytes"), theirs.by("size_bytes")
    if not (sizes := sorted(a.keys() & b.keys())):
        raise Missing("the two modes have no size in common yet")
    pairs = (series[size] for size in sizes for series in (a, b))
    return estimate(
        lambda *times: np.exp(np.log(np.divide(times[::2], times[1::2])).mean(axis=0)), *pairs
    )


def _at_headline_size(data: Data, cipher: str) -> list[Samples]:
    """CBC, then CC on each count of processes."""
    require_workers(data, WORKERS)
    samples = data.samples.where(series=MAIN, cipher=cipher, size_bytes=HEADLINE_BYTES)
    return [samples.where(mode="cbc"), *(samples.where(mode="cc", processes=n) for n in PROCESSES)]


def _faster_than_cbc(data: Data) -> Finding:
    doublings, ours = [], []
    for cipher in CIPHERS:
        cbc, *cc = _at_headline_size(data, cipher)
        doublings += [speedup(*pair) for pair in pairwise(cc)]
        ours.append(f"{cipher.upper()} {formatted([speedup(cbc, it) for it in cc[1:]], '.2f')}")
    holds = all_of(above(each, 1 + _TOLERANCE) for each in doublings)
    return Finding.of(holds, f"{'; '.join(ours)} times as fast", main_basis(data))


def _by_cipher(figures: dict[str, Estimate], spec: str) -> str:
    return ", ".join(f"{cipher.upper()} {figure:{spec}}" for cipher, figure in figures.items())


def _one_process(data: Data) -> Finding:
    ratios = {}
    for cipher in CIPHERS:
        samples = data.samples.where(series=MAIN, cipher=cipher, processes=1)
        ratios[cipher] = _time_ratio(samples.where(mode="cc"), samples.where(mode="cbc"))
    holds = all_of(near(ratio, 1, _TOLERANCE) for ratio in ratios.values())
    return Finding.of(holds, f"{_by_cipher(ratios, '.2f')} times CBC's time", main_basis(data))


def _not_linear(data: Data) -> Finding:
    cbc = data.samples.where(series=MAIN, mode="cbc")
    powers = {cipher: cbc.where(cipher=cipher).growth() for cipher in CIPHERS}
    holds = any_of(above(power, _SUPERLINEAR) for power in powers.values())
    ours = f"time grows as size to the power: {_by_cipher(powers, '.2f')}"
    return Finding.of(holds, ours, main_basis(data))


def _close_to(saved: Estimate, percent: float) -> Answer:
    return within(saved, percent - _MAX_POINTS, percent + _MAX_POINTS)


def _two_processes(data: Data) -> Finding:
    size, expected = PAPER["fig4"]["size_kb"] * KB, PAPER["fig4"]["improvement_percent"]
    saved = {cipher: gain(data, cipher, size, 2).map(percent_saved) for cipher in CIPHERS}
    holds = any_of(_close_to(each, expected) for each in saved.values())
    return Finding.of(holds, f"{_by_cipher(saved, '.1f')}%", main_basis(data))


def _improvement(cipher: str, panel: str) -> Claim:
    figure = PAPER[f"fig5_{cipher}"]
    expected = figure["improvement_percent"]

    def judge(data: Data) -> Finding:
        gains = (gain(data, cipher, figure["size_kb"] * KB, count) for count in PROCESSES[1:])
        saved = [each.map(percent_saved) for each in gains]
        holds = all_of(map(_close_to, saved, expected))
        return Finding.of(holds, f"{formatted(saved, '.1f')}%", main_basis(data))

    return Claim(
        f"Time saved by 2, 4 and 8 processes, {cipher.upper()} at {figure['size_kb']} kB",
        f"Fig. 5{panel}",
        f"{formatted(expected, '.1f')}%",
        f"All three within {_MAX_POINTS} points. Work that is linear in size allows at most 50, 75 "
        "and 87.5%.",
        judge,
        evidence="fig5-improvement",
    )


def _first_doubling(data: Data) -> Finding:
    cbc, *cc = _at_headline_size(data, "aes")
    steps = [estimate(lambda whole, a, b: 100 * (a - b) / whole, cbc, *it) for it in pairwise(cc)]
    lead = estimate(
        lambda one, two, four, eight: one - two - np.maximum(two - four, four - eight).clip(0), *cc
    )
    return Finding.of(above(lead, 0), f"{formatted(steps, '+.1f')} points", main_basis(data))


def _like_ctr(cipher: str, data: Data) -> Finding:
    require_workers(data, WORKERS)
    samples = data.samples.where(series=MAIN, cipher=cipher)
    ratios = [
        _time_ratio(*(samples.where(mode=mode, processes=count) for mode in ("cc", "ctr")))
        for count in PROCESSES
    ]
    holds = all_of(near(ratio, 1, _TOLERANCE) for ratio in ratios)
    return Finding.of(holds, f"{formatted(ratios, '.2f')} times CTR's time", samples.basis)


def _faster_than_ccm(data: Data) -> Finding:
    require_workers(data, 2)
    samples = data.samples.where(series=BEYOND, direction="encrypt", processes=2)
    times = speedup(samples.where(mode="ccm"), samples.where(mode="cc"))
    return Finding.of(above(times, 1), f"{times:.2f} times as fast", samples.basis)


_FIG5_AES = [0, *PAPER["fig5_aes"]["improvement_percent"]]

CLAIMS = [
    Claim(
        "CC outruns CBC, and more so with more processors",
        "Figs. 4, 5",
        "faster on 2, 4 and 8",
        f"At 800 kB, each doubling makes both ciphers over {_TOLERANCE:.0%} faster.",
        _faster_than_cbc,
        evidence="fig5-improvement",
    ),
    Claim(
        "With one process, CC costs what CBC does",
        "Fig. 4",
        "“almost identical”",
        f"Within {_TOLERANCE:.0%} for both ciphers, averaged over the sizes.",
        _one_process,
        evidence="fig4-cbc",
    ),
    Claim(
        "Time grows faster than the message",
        "Fig. 4",
        "“not linear”",
        f"The power fitted to CBC's times is over {_SUPERLINEAR} for either cipher. "
        "The paper's AES figures imply about 2.",
        _not_linear,
        evidence="fig4-cbc",
    ),
    Claim(
        f"Time saved by 2 processes at {PAPER['fig4']['size_kb']} kB",
        "Fig. 4",
        f"{PAPER['fig4']['improvement_percent']}%",
        f"Within {_MAX_POINTS} points for either cipher, since the paper does not say which.",
        _two_processes,
        evidence="fig4-cbc",
    ),
    _improvement("des", "a"),
    _improvement("aes", "b"),
    Claim(
        "The second processor saves the most",
        "Fig. 5b",
        f"{formatted([b - a for a, b in pairwise(_FIG5_AES)], '+.1f')} points",
        "For AES at 800 kB, going from 1 to 2 saves more than 2 to 4, or 4 to 8.",
        _first_doubling,
        evidence="fig5-improvement",
    ),
    *(
        Claim(
            f"CC is as fast as CTR over {cipher.upper()}",
            f"Fig. 6{panel}",
            "“almost the same speed”",
            f"Within {_TOLERANCE:.0%} on each of 1, 2, 4 and 8 workers, averaged over the sizes.",
            partial(_like_ctr, cipher),
            evidence="fig6-ctr",
        )
        for cipher, panel in zip(CIPHERS, "ab", strict=True)
    ),
    Claim(
        "CC outruns CCM on two processors",
        "Section 4",
        "2 to 3 times as fast, by counting",
        "The speed-up is over 1.",
        _faster_than_ccm,
        evidence="beyond",
    ),
]

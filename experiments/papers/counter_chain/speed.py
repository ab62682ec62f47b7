"""The paper's claims about speed, each with the rule that decides it."""

from functools import partial
from itertools import pairwise
from statistics import geometric_mean

from ...lab import Basis, Claim, Data, Finding, Missing, Samples, near, published, speedup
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
"""Growth that calibration cannot mistake for noise, and so would pass on to the samples."""


def main_basis(data: Data) -> tuple[Basis, ...]:
    return data.samples.where(series=MAIN).basis


def listed(values: list[float], spec: str) -> str:
    return ", ".join(format(value, spec) for value in values)


def _time_ratio(above: Samples, below: Samples) -> float:
    """The ratio of two series' median times, averaged over the sizes."""
    a, b = above.by("size_bytes"), below.by("size_bytes")
    if not (sizes := a.keys() & b.keys()):
        raise Missing("the two modes have no size in common yet")
    return geometric_mean(speedup(a[size], b[size]).value for size in sizes)


def _gains(data: Data, cipher: str) -> list[float]:
    return [gain(data, cipher, HEADLINE_BYTES, processes).value for processes in PROCESSES]


def _faster_than_cbc(data: Data) -> Finding:
    gains = {cipher: _gains(data, cipher) for cipher in CIPHERS}
    holds = all(b > (1 + _TOLERANCE) * a for each in gains.values() for a, b in pairwise(each))
    ours = "; ".join(f"{c.upper()} {listed(each[1:], '.2f')}" for c, each in gains.items())
    return Finding.of(holds, f"{ours} times as fast", main_basis(data))


def _one_process(data: Data) -> Finding:
    ratios = {}
    for cipher in CIPHERS:
        samples = data.samples.where(series=MAIN, cipher=cipher, processes=1)
        ratios[cipher] = _time_ratio(samples.where(mode="cc"), samples.where(mode="cbc"))
    ours = ", ".join(f"{cipher.upper()} {ratio:.2f}" for cipher, ratio in ratios.items())
    holds = all(near(ratio, 1, _TOLERANCE) for ratio in ratios.values())
    return Finding.of(holds, f"{ours} times CBC's time", main_basis(data))


def _not_linear(data: Data) -> Finding:
    cbc = data.samples.where(series=MAIN, mode="cbc")
    powers = {cipher: cbc.where(cipher=cipher).growth() for cipher in CIPHERS}
    ours = ", ".join(f"{cipher.upper()} {power:.2f}" for cipher, power in powers.items())
    holds = any(power > _SUPERLINEAR for power in powers.values())
    return Finding.of(holds, f"time grows as size to the power: {ours}", main_basis(data))


def _two_processes(data: Data) -> Finding:
    size, expected = PAPER["fig4"]["size_kb"] * KB, PAPER["fig4"]["improvement_percent"]
    saved = {cipher: gain(data, cipher, size, 2).map(percent_saved) for cipher in CIPHERS}
    ours = ", ".join(f"{cipher.upper()} {each.value:.1f}%" for cipher, each in saved.items())
    holds = any(abs(each.value - expected) <= _MAX_POINTS for each in saved.values())
    return Finding.of(holds, ours, main_basis(data))


def _improvement(cipher: str, panel: str) -> Claim:
    figure = PAPER[f"fig5_{cipher}"]
    expected = figure["improvement_percent"]

    def judge(data: Data) -> Finding:
        gains = (gain(data, cipher, figure["size_kb"] * KB, count) for count in PROCESSES[1:])
        saved = [percent_saved(each.value) for each in gains]
        holds = all(abs(a - b) <= _MAX_POINTS for a, b in zip(saved, expected, strict=True))
        return Finding.of(holds, f"{listed(saved, '.1f')}%", main_basis(data))

    return Claim(
        f"Time saved by 2, 4 and 8 processes, {cipher.upper()} at {figure['size_kb']} kB",
        f"Fig. 5{panel}",
        f"{listed(expected, '.1f')}%",
        f"All three within {_MAX_POINTS} points. Work that is linear in size allows at most 50, 75 "
        "and 87.5%.",
        judge,
    )


def _first_doubling(data: Data) -> Finding:
    saved = map(percent_saved, _gains(data, "aes"))
    steps = [after - before for before, after in pairwise(saved)]
    holds = steps[0] > max(0, *steps[1:])
    return Finding.of(holds, f"{listed(steps, '+.1f')} points", main_basis(data))


def _like_ctr(cipher: str, data: Data) -> Finding:
    require_workers(data, WORKERS)
    samples = data.samples.where(series=MAIN, cipher=cipher)
    ratios = [
        _time_ratio(*(samples.where(mode=mode, processes=count) for mode in ("cc", "ctr")))
        for count in PROCESSES
    ]
    holds = all(near(ratio, 1, _TOLERANCE) for ratio in ratios)
    return Finding.of(holds, f"{listed(ratios, '.2f')} times CTR's time", samples.basis)


def _faster_than_ccm(data: Data) -> Finding:
    require_workers(data, 2)
    samples = data.samples.where(series=BEYOND, direction="encrypt", processes=2)
    times = speedup(samples.where(mode="ccm"), samples.where(mode="cc"))
    return Finding.of(times.low > 1, f"{times:.2f} times as fast", samples.basis)


_FIG5_AES = [0, *PAPER["fig5_aes"]["improvement_percent"]]

CLAIMS = [
    Claim(
        "CC outruns CBC, and more so with more processors",
        "Figs. 4, 5",
        "faster on 2, 4 and 8",
        f"At 800 kB, each doubling makes both ciphers over {_TOLERANCE:.0%} faster.",
        _faster_than_cbc,
    ),
    Claim(
        "With one process, CC costs what CBC does",
        "Fig. 4",
        "“almost identical”",
        f"Within {_TOLERANCE:.0%} for both ciphers, averaged over the sizes.",
        _one_process,
    ),
    Claim(
        "Time grows faster than the message",
        "Fig. 4",
        "“not linear”",
        f"The power fitted to CBC's times is over {_SUPERLINEAR} for either cipher. "
        "The paper's AES figures imply about 2.",
        _not_linear,
    ),
    Claim(
        f"Time saved by 2 processes at {PAPER['fig4']['size_kb']} kB",
        "Fig. 4",
        f"{PAPER['fig4']['improvement_percent']}%",
        f"Within {_MAX_POINTS} points for either cipher, since the paper does not say which.",
        _two_processes,
    ),
    _improvement("des", "a"),
    _improvement("aes", "b"),
    Claim(
        "The second processor saves the most",
        "Fig. 5b",
        f"{listed([b - a for a, b in pairwise(_FIG5_AES)], '+.1f')} points",
        "For AES at 800 kB, going from 1 to 2 saves more than 2 to 4, or 4 to 8.",
        _first_doubling,
    ),
    *(
        Claim(
            f"CC is as fast as CTR over {cipher.upper()}",
            f"Fig. 6{panel}",
            "“almost the same speed”",
            f"Within {_TOLERANCE:.0%} on each of 1, 2, 4 and 8 workers, averaged over the sizes.",
            partial(_like_ctr, cipher),
        )
        for cipher, panel in zip(CIPHERS, "ab", strict=True)
    ),
    Claim(
        "CC outruns CCM on two processors",
        "Section 4",
        "2 to 3 times as fast, by counting",
        "The whole interval of the speed-up is above 1.",
        _faster_than_ccm,
    ),
]

"""The paper's claims about speed and its Eq. 1, each with the rule that decides it."""

from collections.abc import Callable
from functools import partial
from operator import truediv
from typing import Any

from ....common.modes.ecsc import BLOCK
from ...lab import (
    Basis,
    Claim,
    Data,
    Estimate,
    Finding,
    Samples,
    below,
    estimate,
    near,
    speedup,
    within,
)
from ...published import published
from ..sanity import sanity_check
from .timing import MODEL, STAGE_BLOCKS, Stage

PAPER = published("ecsc-threads")
_STAGE_MS, _TWO_ROUNDS_MS = PAPER["stage_ms"], PAPER["two_rounds_ms"]
PAPER_GAIN = _TWO_ROUNDS_MS["sequential"] / _TWO_ROUNDS_MS["threaded"]
_TOLERANCE = 0.15
_MIN_GAIN = 1.05
SETUPS = {
    (1, 1): "1 thread, 1 core",
    (1, 2): "1 thread, 2 cores",
    (4, 1): "4 threads, 1 core",
    (4, 2): "4 threads, 2 cores",
}


def largest(data: Data, threads: int, cores: int) -> Samples:
    sizes = data.samples.where(series=MODEL, threads=threads, cores=cores).by("size_bytes")
    return sizes[max(sizes)]


def _ms_per_block(samples: Samples) -> Estimate:
    return samples.median() * (1e3 * BLOCK / samples.size)


def stage_ms(data: Data, stage: Stage, cores: int) -> Estimate:
    return _ms_per_block(data.samples.where(series=stage, cores=cores))


def _stages_on(data: Data, cores: int) -> list[Samples]:
    return [data.samples.where(series=stage, cores=cores) for stage in STAGE_BLOCKS]


def _by_block(formula: Callable[..., Any], groups: list[Samples]) -> Estimate:
    """A formula of each group's time for one block."""
    blocks = [group.size / BLOCK for group in groups]
    return estimate(lambda *times: formula(*map(truediv, times, blocks)), *groups)


def _equation_1(threads: int, cores: int, keystream: float, xor: float, switch: float) -> float:
    """One thread hands nothing over, so it has no switch."""
    return 2 * (keystream + xor) if threads == 1 else 2 * (keystream + xor + switch) / cores


def equation_1(data: Data, threads: int, cores: int) -> float:
    """Milliseconds for two blocks."""
    return _equation_1(threads, cores, *(stage_ms(data, it, cores).value for it in STAGE_BLOCKS))


def two_blocks_ms(data: Data, threads: int, cores: int) -> Estimate:
    return _ms_per_block(largest(data, threads, cores)) * 2


def _sequential(data: Data) -> Finding:
    rate = largest(data, 1, 1).rate()
    ratio = rate * (1 / PAPER["sequential_bytes_per_s"])
    return Finding.of(within(ratio, 1 / 3, 3), f"{rate * 1e-3:.0f} kB/s")


def _stages(data: Data) -> Finding:
    keystream, xor, switch = (stage_ms(data, stage, 1).value for stage in STAGE_BLOCKS)
    ours = f"{keystream:.3f}, {xor:.6f} and {switch:.4f} ms"
    share = _by_block(
        lambda keystream, xor, switch: (xor + switch) / keystream, _stages_on(data, 1)
    )
    return Finding.of(below(share, 1 / 4), ours)


def _predicts(threads: int, cores: int, data: Data) -> Finding:
    measured, predicted = two_blocks_ms(data, threads, cores), equation_1(data, threads, cores)
    ratio = _by_block(
        lambda whole, *stages: 2 * whole / _equation_1(threads, cores, *stages),
        [largest(data, threads, cores), *_stages_on(data, cores)],
    )
    return Finding.of(
        near(ratio, 1, _TOLERANCE),
        f"{measured:.3f} ms, for {predicted:.3f} predicted",
        (Basis.MEASURED, Basis.MODELLED),
    )


def _gains(threads: int, cores: int, least: float, data: Data) -> Finding:
    gain = speedup(largest(data, 1, 1), largest(data, threads, cores))
    return Finding.of(within(gain, least), f"{gain:.2f} times as fast")


def _gain_claim(statement: str, source: str, paper: str, threads: int, cores: int) -> Claim:
    least = (1 - _TOLERANCE) * PAPER_GAIN if (threads, cores) == (4, 2) else _MIN_GAIN
    rule = f"Over one thread on one core it gains {least:.2f} or more."
    return Claim(
        statement, source, paper, rule, partial(_gains, threads, cores, least), evidence="rates"
    )


SANITY_CHECK = sanity_check(
    lambda data: [speedup(largest(data, 1, 1), largest(data, 4, 2)) * (1 / 2)],
    "On two cores, only two of the four threads run at once.",
    "rates",
)

CLAIMS = [
    Claim(
        "The rate of one thread on one core",
        "Section 5",
        f"{PAPER['sequential_bytes_per_s'] / 1e3:.0f} kB/s, though its stage times give "
        f"{2 * BLOCK / _TWO_ROUNDS_MS['sequential']:.0f}",
        "Ours is within a factor of 3 of the first figure.",
        _sequential,
        evidence="rates",
    ),
    Claim(
        "Making a block's keystream dwarfs its XOR and the switch",
        "Section 5",
        "{keystream}, {xor} and {switch} ms".format(**_STAGE_MS),
        "On one core, the other two together take under a quarter of its time.",
        _stages,
        evidence="eq-1-against-the-clock",
    ),
    *(
        Claim(
            f"Eq. 1 gives the time of two blocks on {SETUPS[setup]}",
            "Fig. 12",
            f"{_TWO_ROUNDS_MS[name]} ms, not measured",
            f"The measured time is within {_TOLERANCE:.0%} of Eq. 1 with our own stage times.",
            partial(_predicts, *setup),
            evidence="eq-1-against-the-clock",
        )
        for name, setup in (("sequential", (1, 1)), ("threaded", (4, 2)))
    ),
    _gain_claim("One thread is faster on two cores", "Fig. 13", "faster, on another machine", 1, 2),
    _gain_claim("Four threads gain on two cores", "Fig. 14", f"{PAPER_GAIN:.2f} by Eq. 1", 4, 2),
    _gain_claim("Four threads gain even on one core", "Fig. 15", "faster", 4, 1),
]

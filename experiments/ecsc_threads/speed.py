"""The paper's Figs. 13 to 15 and its Eq. 1, and a verdict on each."""

from functools import partial

from ...common.modes.ecsc import BLOCK
from ..lab import (
    Basis,
    Claim,
    Data,
    Estimate,
    Finding,
    Plot,
    Samples,
    Table,
    near,
    published,
    speedup,
    surely_gains,
)
from ..report import plots
from .timing import MODEL, STAGE_BLOCKS, TUNED, Stage

PAPER = published("ecsc-threads")
_STAGE_MS, _TWO_ROUNDS_MS = PAPER["stage_ms"], PAPER["two_rounds_ms"]
_PAPER_GAIN = _TWO_ROUNDS_MS["sequential"] / _TWO_ROUNDS_MS["threaded"]
_TOLERANCE = 0.15
_NOTICEABLE = 1.05
_SETUPS = {
    (1, 1): "1 thread, 1 core",
    (1, 2): "1 thread, 2 cores",
    (4, 1): "4 threads, 1 core",
    (4, 2): "4 threads, 2 cores",
}


def _largest(data: Data, threads: int, cores: int) -> Samples:
    sizes = data.samples.where(series=MODEL, threads=threads, cores=cores).by("size_bytes")
    return sizes[max(sizes)]


def _ms_a_block(samples: Samples) -> Estimate:
    return samples.median() * (1e3 * BLOCK / samples.size)


def _stage_ms(data: Data, stage: Stage, cores: int) -> Estimate:
    return _ms_a_block(data.samples.where(series=stage, cores=cores))


def _equation_1(data: Data, threads: int, cores: int) -> float:
    """Milliseconds for two blocks. One thread hands nothing over, so it has no switch."""
    keystream, xor, switch = (_stage_ms(data, stage, cores).value for stage in STAGE_BLOCKS)
    return 2 * (keystream + xor) if threads == 1 else 2 * (keystream + xor + switch) / cores


def _two_blocks_ms(data: Data, threads: int, cores: int) -> Estimate:
    return _ms_a_block(_largest(data, threads, cores)) * 2


def _sequential(data: Data) -> Finding:
    rate = _largest(data, 1, 1).rate()
    ratio = rate.value / PAPER["sequential_bytes_per_s"]
    return Finding.of(1 / 3 <= ratio <= 3, f"{rate * 1e-3:.0f} kB/s")


def _stages(data: Data) -> Finding:
    keystream, xor, switch = (_stage_ms(data, stage, 1).value for stage in STAGE_BLOCKS)
    ours = f"{keystream:.3f}, {xor:.6f} and {switch:.4f} ms"
    return Finding.of(xor + switch < keystream / 4, ours)


def _predicts(threads: int, cores: int, data: Data) -> Finding:
    measured, predicted = _two_blocks_ms(data, threads, cores), _equation_1(data, threads, cores)
    return Finding.of(
        near(measured.value, predicted, _TOLERANCE),
        f"{measured:.3f} ms, for {predicted:.3f} predicted",
        (Basis.MEASURED, Basis.MODELLED),
    )


def _gains(threads: int, cores: int, least: float, data: Data) -> Finding:
    gain = speedup(_largest(data, 1, 1), _largest(data, threads, cores))
    return Finding.of(surely_gains(gain, least), f"{gain:.2f} times as fast")


def _gain_claim(statement: str, source: str, paper: str, threads: int, cores: int) -> Claim:
    least = (1 - _TOLERANCE) * _PAPER_GAIN if (threads, cores) == (4, 2) else _NOTICEABLE
    rule = f"Over one thread on one core it gains {least:.2f} or more, with an interval above 1."
    return Claim(statement, source, paper, rule, partial(_gains, threads, cores, least))


CLAIMS = [
    Claim(
        "The rate of one thread on one core",
        "Section 5",
        f"{PAPER['sequential_bytes_per_s'] / 1e3:.0f} kB/s, though its stage times give "
        f"{2 * BLOCK / _TWO_ROUNDS_MS['sequential']:.0f}",
        "Ours is within a factor of 3 of the first figure.",
        _sequential,
    ),
    Claim(
        "Making a block's keystream dwarfs its XOR and the switch",
        "Section 5",
        "{keystream}, {xor} and {switch} ms".format(**_STAGE_MS),
        "On one core, the other two together take under a quarter of its time.",
        _stages,
    ),
    *(
        Claim(
            f"Eq. 1 gives the time of two blocks on {_SETUPS[setup]}",
            "Fig. 12",
            f"{_TWO_ROUNDS_MS[name]} ms, not measured",
            f"The measured time is within {_TOLERANCE:.0%} of Eq. 1 with our own stage times.",
            partial(_predicts, *setup),
        )
        for name, setup in (("sequential", (1, 1)), ("threaded", (4, 2)))
    ),
    _gain_claim("One thread is faster on two cores", "Fig. 13", "faster, on another machine", 1, 2),
    _gain_claim("Four threads gain on two cores", "Fig. 14", f"{_PAPER_GAIN:.2f} by Eq. 1", 4, 2),
    _gain_claim("Four threads gain even on one core", "Fig. 15", "faster", 4, 1),
]


def _setups(data: Data) -> dict[tuple[int, int], str]:
    """Those that this machine could run."""
    timed = data.samples.where(series=MODEL).by("cores")
    return {(threads, cores): name for (threads, cores), name in _SETUPS.items() if cores in timed}


def _rates(data: Data) -> Plot:
    figure, panels = plots.panels(3, sharey=True)
    figures = {
        "Fig. 13: one thread": [(1, 1), (1, 2)],
        "Fig. 14: two cores": [(1, 2), (4, 2)],
        "Fig. 15: all four": list(_SETUPS),
    }
    for axes, (title, shown) in zip(panels, figures.items(), strict=True):
        for ((threads, cores), name), colour in zip(
            _setups(data).items(), plots.COLOURS, strict=False
        ):
            if (threads, cores) in shown:
                sizes = data.samples.where(series=MODEL, threads=threads, cores=cores).by(
                    "size_bytes"
                )
                rates = {size / 1e3: samples.rate() for size, samples in sizes.items()}
                plots.curve(axes, rates, name, 1e-3, color=colour)
        axes.set(title=title, xlabel="message (kB)")
    panels[0].set(ylabel="kB/s", ylim=(0, None))
    plots.legend(figure)
    caption = (
        "The paper's form, a full multiplication for each block. The paper compares two machines; "
        "here one machine is pinned to one core or to two."
    )
    return Plot("rates", "Encryption rate", caption, (Basis.MEASURED,), figure)


def _equation(data: Data) -> Table:
    rows = [
        (
            name,
            *(f"{_stage_ms(data, stage, cores).value * 1e3:.3g}" for stage in ("keystream", "xor")),
            f"{_stage_ms(data, 'switch', cores).value * 1e3:.3g}" if threads > 1 else "none",
            f"{_equation_1(data, threads, cores) * 1e3:.1f}",
            f"{_two_blocks_ms(data, threads, cores) * 1e3:.1f}",
        )
        for (threads, cores), name in _setups(data).items()
    ]
    return Table(
        "Eq. 1 against the clock",
        "Microseconds. Each stage is timed alone. A switch is half of a block's trip to a waiting "
        "thread and back.",
        (Basis.MEASURED, Basis.MODELLED),
        ("", "keystream", "XOR", "switch", "two blocks by Eq. 1", "two blocks, measured"),
        rows,
    )


def _tuned(data: Data) -> Table:
    jobs = {f"the paper's form, {name}": _largest(data, *at) for at, name in _setups(data).items()}
    for threads, samples in data.samples.where(series=TUNED).by("threads").items():
        jobs[f"the tuned form, {threads} thread{'s' * (threads > 1)}"] = samples
    slowest = _largest(data, 1, 1).rate().value
    rows = [
        (name, f"{rate * 1e-6:.2f}", f"{rate.value / slowest:.2f}")
        for name, rate in zip(jobs, map(Samples.rate, jobs.values()), strict=True)
    ]
    return Table(
        "More threads, or less work",
        "The tuned form adds P1 to reach each next block, and shares its inversions.",
        (Basis.MEASURED,),
        ("", "MB/s", "times the first row"),
        rows,
    )


EXHIBITS = (_rates, _equation, _tuned)

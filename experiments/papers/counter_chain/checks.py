"""Our own checks that the emulated cluster can be trusted."""

import numpy as np

from ...lab import Basis, Claim, Data, Estimate, Finding, Missing, Table, all_of, any_of, near
from ...lab.statistics import of_medians, ratio
from .speed import formatted, main_basis
from .timing import CIPHERS, HEADLINE_BYTES, MAIN, PROCESSES, REAL_CORES, require_workers

_TOLERANCE = 0.1


def _emulated(data: Data, cipher: str, processes: int) -> tuple[list[float], list[float]]:
    """The times of CBC and of CC at 800 kB: behind links, the slowest worker's own."""
    conditions = data.run.conditions
    if not conditions.profile.slows(cipher):
        raise Missing("this profile does not slow its workers")
    if len(set(conditions.profile.shares(cipher))) > 1:
        raise Missing("this profile's workers differ in speed")
    require_workers(data, processes)
    samples = data.samples.where(series=MAIN, cipher=cipher, size_bytes=HEADLINE_BYTES)
    column = "seconds" if conditions.network.kind == "unshaped" else "compute"
    cbc, cc = samples.where(mode="cbc"), samples.where(mode="cc", processes=processes)
    return cbc.column(column), cc.column(column)


def _scales_ideally(data: Data) -> Finding:
    answers, ours = [], []
    for cipher in CIPHERS:
        gains = {n: ratio(*_emulated(data, cipher, n)) for n in PROCESSES[1:]}
        growth = data.samples.where(series=MAIN, cipher=cipher, mode="cbc").growth().value
        answers.append(
            any_of(
                all_of(near(gain, n**power, _TOLERANCE) for n, gain in gains.items())
                for power in (1, growth)
            )
        )
        ours.append(f"{cipher.upper()} {formatted(gains.values(), '.2f')}")
    return Finding.of(all_of(answers), "; ".join(ours), main_basis(data))


def _against_real_cores(data: Data, cipher: str) -> tuple[Estimate, Estimate, Estimate]:
    """The speed-up of two emulated workers, that of two real cores, and their ratio."""
    emulated = _emulated(data, cipher, 2)
    if REAL_CORES not in data.samples.by("series"):
        raise Missing("the coordinator has no two cores to keep a process on each")
    samples = data.samples.where(series=REAL_CORES, cipher=cipher)
    real = samples.where(mode="cbc").column(), samples.where(mode="cc").column()
    both = of_medians(lambda a, b, c, d: np.divide(a * d, b * c), *emulated, *real)
    return ratio(*emulated), ratio(*real), both


def _basis(data: Data) -> tuple[Basis, ...]:
    return (Basis.MEASURED, *main_basis(data))


def _matches_real_cores(data: Data) -> Finding:
    found = {cipher: _against_real_cores(data, cipher) for cipher in CIPHERS}
    holds = all_of(near(both, 1, _TOLERANCE) for *_, both in found.values())
    ours = "; ".join(
        f"{cipher.upper()} {emulated.value:.2f} emulated, {real.value:.2f} real"
        for cipher, (emulated, real, _) in found.items()
    )
    return Finding.of(holds, ours, _basis(data))


def real_cores(data: Data) -> Table:
    rows = [
        [cipher.upper(), *(f"{each:.2f}" for each in _against_real_cores(data, cipher))]
        for cipher in CIPHERS
    ]
    on_workers = any(data.samples.where(series=REAL_CORES).column("workers"))
    cores = "worker processes, each kept to a core, on shared storage" if on_workers else "threads"
    caption = (
        "The speed-up of CC in two processes over CBC, by medians: on two slowed workers, without "
        f"the time on any shaped link, and at full speed on two {cores}. Table-driven AES fills a "
        "core, so it falls short on a virtual machine whose cores are shared."
    )
    header = ["", "two emulated workers", "two real cores", "ratio"]
    return Table("The emulator against real cores", caption, _basis(data), header, rows)


CLAIMS = [
    Claim(
        "Emulated workers scale as separate machines would",
        "",
        "2, 4, 8",
        f"CC's speed-ups over CBC at 800 kB are each within {_TOLERANCE:.0%} of these, or else of "
        "what the growth of CBC's time with size predicts. Time on shaped links does not count.",
        _scales_ideally,
        own=True,
    ),
    Claim(
        "Two emulated workers match two real cores",
        "",
        "equal speed-ups",
        f"Within {_TOLERANCE:.0%} for both ciphers, by medians.",
        _matches_real_cores,
        own=True,
    ),
]

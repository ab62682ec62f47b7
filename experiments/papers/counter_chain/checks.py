"""Our own checks that the emulated cluster can be trusted."""

from typing import NamedTuple

from ...lab import Basis, Claim, Data, Estimate, Finding, Missing, Table, all_of, near, speedup
from .network import FORMULA, modelled_seconds
from .speed import listed, main_basis
from .timing import (
    CIPHERS,
    HEADLINE_BYTES,
    KB,
    MAIN,
    PROCESSES,
    REAL_CORES,
    REAL_CORES_BYTES,
    gain,
)


def _require_emulation(data: Data) -> None:
    if Basis.EMULATED not in main_basis(data):
        raise Missing("this profile does not slow its workers")


def _scales_ideally(data: Data) -> Finding:
    _require_emulation(data)
    if data.run.conditions.network.kind != "unshaped":
        raise Missing("it applies to unshaped links; the cost model covers these")
    gains = {c: [gain(data, c, HEADLINE_BYTES, n) for n in PROCESSES[1:]] for c in CIPHERS}
    holds = all_of(
        near(ours, ideal, 0.1)
        for each in gains.values()
        for ours, ideal in zip(each, PROCESSES[1:], strict=True)
    )
    ours = "; ".join(f"{cipher.upper()} {listed(each, '.2f')}" for cipher, each in gains.items())
    return Finding.of(holds, ours, main_basis(data))


def _fits_model(data: Data) -> Finding:
    if data.run.conditions.network.kind == "unshaped" or not data.run.links:
        raise Missing("it applies to shaped or real links")
    link, errors = data.run.links.coordinator, []
    for case in data.samples.where(series=MAIN).by_case().values():
        errors.append(case.median().value / modelled_seconds(data, case, link.up, link.down) - 1)
    close = sum(abs(error) <= 0.1 for error in errors)
    ours = f"{close} of {len(errors)} cases; errors from {min(errors):+.1%} to {max(errors):+.1%}"
    return Finding.of(close == len(errors), ours, (*main_basis(data), Basis.MODELLED))


class _Speedups(NamedTuple):
    """The speed-up of two processes."""

    emulated: Estimate
    real: float
    """By the best times, since the emulator too stands for cores that nothing disturbs."""
    real_by_medians: Estimate


def _speedups(data: Data, cipher: str) -> _Speedups:
    _require_emulation(data)
    if data.cores < 2:
        raise Missing("the coordinator has only one core")
    real = data.samples.where(series=REAL_CORES, cipher=cipher)
    one, two = real.where(mode="cbc"), real.where(mode="cc")
    best = min(one.column()) / min(two.column())
    return _Speedups(gain(data, cipher, HEADLINE_BYTES, 2), best, speedup(one, two))


def _matches_real_cores(data: Data) -> Finding:
    found = {cipher: _speedups(data, cipher) for cipher in CIPHERS}
    holds = near(found["des"].emulated, found["des"].real, 0.15)
    ours = "; ".join(
        f"{cipher.upper()} {each.emulated.value:.2f} emulated, {each.real:.2f} real"
        for cipher, each in found.items()
    )
    return Finding.of(holds, ours, (Basis.MEASURED, Basis.EMULATED))


def real_cores(data: Data) -> Table:
    rows = []
    for cipher in CIPHERS:
        emulated, real, by_medians = _speedups(data, cipher)
        gap = f"{emulated.value / real - 1:+.1%}"
        rows.append([cipher.upper(), f"{emulated:.2f}", f"{real:.2f}", gap, f"{by_medians:.2f}"])
    caption = (
        "The speed-up of CC in two processes over CBC: on two slowed workers at 800 kB, and on two "
        "threads of the coordinator at full speed, with the same back end and "
        f"{REAL_CORES_BYTES // KB:,} kB. The emulator stands for undisturbed cores, so it is "
        "compared with their best times. Table-driven AES fills a core, so it falls short on "
        "hardware threads that share theirs. DES mostly waits for its own chain, and is barely "
        "affected."
    )
    header = ["", "two emulated workers", "two real cores", "difference", "real cores, by medians"]
    basis = (Basis.MEASURED, Basis.EMULATED)
    return Table("The emulator against real cores", caption, basis, header, rows)


CLAIMS = [
    Claim(
        "Emulated workers scale as separate machines would",
        "",
        "2, 4, 8",
        "On unshaped links, CC's speed-ups over CBC at 800 kB are each within 10%.",
        _scales_ideally,
        own=True,
    ),
    Claim(
        "Two emulated workers match two real cores",
        "",
        "equal speed-ups",
        "Within 15% for DES, by the cores' best times. AES is only shown: whatever runs on a "
        "core's other hardware thread can halve its speed.",
        _matches_real_cores,
        own=True,
    ),
    Claim(
        "Times follow the cost model",
        "",
        "every case",
        f"Each median of Figs. 4 to 6 is within 10% of {FORMULA}.",
        _fits_model,
        own=True,
    ),
]

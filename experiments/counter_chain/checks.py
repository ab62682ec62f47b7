"""Our own checks that the emulated cluster can be trusted."""

from ..lab import Basis, Claim, Data, Estimate, Finding, Missing, Table, near, speedup
from .network import FORMULA, measured_link, modelled_seconds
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
    gains = {c: [gain(data, c, HEADLINE_BYTES, n).value for n in PROCESSES[1:]] for c in CIPHERS}
    holds = all(
        near(ours, ideal, 0.1)
        for each in gains.values()
        for ours, ideal in zip(each, PROCESSES[1:], strict=True)
    )
    ours = "; ".join(f"{cipher.upper()} {listed(each, '.2f')}" for cipher, each in gains.items())
    return Finding.of(holds, ours, main_basis(data))


def _fits_model(data: Data) -> Finding:
    if data.run.conditions.network.kind == "unshaped":
        raise Missing("it applies to shaped or real links")
    link, errors = measured_link(data), []
    for case, group in data.samples.where(series=MAIN).by_case().items():
        compute = group.median("compute").value
        expected = modelled_seconds(compute, case.size_bytes, case.processes, link)
        errors.append(group.median().value / expected - 1)
    close = sum(abs(error) <= 0.1 for error in errors)
    ours = f"{close} of {len(errors)} cases; errors from {min(errors):+.1%} to {max(errors):+.1%}"
    return Finding.of(close == len(errors), ours, (*main_basis(data), Basis.MODELLED))


def _real_and_emulated(data: Data, cipher: str) -> tuple[Estimate, Estimate]:
    _require_emulation(data)
    if data.run.conditions.machine.cores < 2:
        raise Missing("the coordinator has only one core")
    real = data.samples.where(series=REAL_CORES, cipher=cipher)
    on_cores = speedup(real.where(mode="cbc"), real.where(mode="cc"))
    emulated = data.samples.where(series=MAIN, cipher=cipher, size_bytes=HEADLINE_BYTES)
    one, two = emulated.where(mode="cbc"), emulated.where(mode="cc", processes=2)
    return on_cores, speedup(one, two)


def _matches_real_cores(data: Data) -> Finding:
    pairs = {cipher: _real_and_emulated(data, cipher) for cipher in CIPHERS}
    holds = all(near(emulated.value, real.value, 0.15) for real, emulated in pairs.values())
    ours = "; ".join(
        f"{cipher.upper()} {emulated.value:.2f} emulated, {real.value:.2f} real"
        for cipher, (real, emulated) in pairs.items()
    )
    return Finding.of(holds, ours, (Basis.MEASURED, Basis.EMULATED))


def real_cores(data: Data) -> Table:
    rows = []
    for cipher in CIPHERS:
        real, emulated = _real_and_emulated(data, cipher)
        gap = emulated.value / real.value - 1
        rows.append([cipher.upper(), f"{emulated:.2f}", f"{real:.2f}", f"{gap:+.1%}"])
    caption = (
        "The speed-up of CC in two processes over CBC: on two slowed workers at 800 kB, and on two "
        f"threads of the coordinator at full speed, with the same back end and "
        f"{REAL_CORES_BYTES // KB:,} kB. Busy cores or slow links widen the gap."
    )
    header = ["", "two emulated workers", "two real cores", "difference"]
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
        "Within 15% for both ciphers.",
        _matches_real_cores,
        own=True,
    ),
    Claim(
        "Times follow the cost model",
        "",
        "every case",
        f"Each median of Figs. 4 to 6 is within 10% of this, on the measured link: {FORMULA}.",
        _fits_model,
        own=True,
    ),
]

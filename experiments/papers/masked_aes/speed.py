"""The paper's claims about speed, each with the rule that decides it."""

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
    any_of,
    speedup,
    within,
)
from ...profiles import TEXTBOOK
from ...published import published
from ..sanity import sanity_check
from .timing import CLUSTER, COST, LARGE_MB, SCHEMES, THREADS, Scheme

PAPER = published("masked-aes")
_PAPER_RATE = PAPER["size_mb"] * 1e6 / PAPER["sequential_s"]
_MIN_SHARE = 0.85
"""The share of a paper's speed-up that counts as reaching it."""


def paper_speedups(scheme: str) -> dict[int, float]:
    return dict(zip(PAPER["threads"], PAPER[f"{scheme}_speedup"], strict=True))


def at_size(data: Data, series: str, threads: int, megabytes: float = LARGE_MB) -> Samples:
    """One thread is the same sequential program under both schemes."""
    if threads == 1 and series in SCHEMES:
        series = "data"
    size = {} if series == CLUSTER else {"paper_mb": megabytes}
    return data.samples.where(series=series, threads=threads, **size)


def gain_of(data: Data, series: str, threads: int, megabytes: float = LARGE_MB) -> Estimate:
    return speedup(*(at_size(data, series, count, megabytes) for count in (1, threads)))


def _need_cores(data: Data, threads: int) -> None:
    if data.cores < threads:
        raise Missing(f"it needs {threads} cores, and this machine has {data.cores}")


def _linear(data: Data) -> Finding:
    slopes = [
        data.samples.where(series=scheme, threads=threads).growth()
        for scheme in SCHEMES
        for threads in THREADS
        if threads <= data.cores
    ]
    holds = all_of(within(slope, 0.85, 1.15) for slope in slopes)
    powers = [slope.value for slope in slopes]
    return Finding.of(holds, f"time grows as size to the power {min(powers):.2f}–{max(powers):.2f}")


def _sequential(data: Data) -> Finding:
    rate = at_size(data, "data", 1).rate()
    return Finding.of(within(rate, _PAPER_RATE / 3, 3 * _PAPER_RATE), f"{rate * 1e-3:.0f} kB/s")


def _reaches(scheme: Scheme, threads: int, data: Data) -> Finding:
    series: str = scheme
    cluster_cores = sum({worker.host: worker.cores for worker in data.run.workers}.values())
    emulated = data.run.conditions.profile.slows("aes") and data.run.conditions.workers >= threads
    if scheme == "data" and data.cores < threads and (emulated or cluster_cores >= threads):
        series = CLUSTER
    else:
        _need_cores(data, threads)
    gain = gain_of(data, series, threads)
    return Finding.of(
        within(gain, _MIN_SHARE * paper_speedups(scheme)[threads]),
        f"{gain:.2f}" + (" on workers" if series == CLUSTER else ""),
        at_size(data, series, threads).basis,
    )


def _at_nine_megabytes(data: Data) -> Finding:
    _need_cores(data, 8)
    paper = PAPER["at_9_mb_s"]
    gains = {scheme: gain_of(data, scheme, 8, 9.0) for scheme in SCHEMES}
    holds = all_of(
        within(gains[s], _MIN_SHARE * paper["sequential"] / paper[f"{s}_8"]) for s in SCHEMES
    )
    return Finding.of(holds, " and ".join(f"{gain:.2f}" for gain in gains.values()))


def _data_wins(data: Data) -> Finding:
    _need_cores(data, 2)
    threads = max(count for count in THREADS if count <= data.cores)
    gain = speedup(at_size(data, "subbytes", threads), at_size(data, "data", threads))
    return Finding.of(above(gain, 1), f"{gain:.2f} times as fast on {threads} threads")


def _beats_unmasked(data: Data) -> Finding:
    unmasked = data.samples.where(series=COST, form=TEXTBOOK)
    masked = (at_size(data, "data", threads) for threads in THREADS)
    ratios = [speedup(unmasked, each) * (each.size / unmasked.size) for each in masked]
    holds = any_of(within(ratio, _MIN_SHARE * 5) for ratio in ratios)
    return Finding.of(holds, f"{max(it.value for it in ratios):.2g} times its speed, at best")


def _gains_per_thread(data: Data) -> Iterator[Estimate]:
    timed = {(sample.case.series, sample.get("threads")) for sample in data.samples}
    for series, threads in sorted(timed):
        if series in (*SCHEMES, CLUSTER) and threads > 1:
            yield gain_of(data, series, threads) * (1 / threads)


SANITY_CHECK = sanity_check(_gains_per_thread, "Each scheme, against one thread.", "speedups")

CLAIMS = [
    Claim(
        "Time is linear in size",
        "Figs. 5 and 6",
        "linear",
        "On log scales, every curve whose threads have a core each has a slope of 0.85 to 1.15.",
        _linear,
        evidence="sizes",
    ),
    Claim(
        f"One thread takes {PAPER['sequential_s']} s for {PAPER['size_mb']} MB",
        "Section 6",
        f"{_PAPER_RATE / 1e3:.0f} kB/s",
        "The paper's form runs within a factor of 3 of that rate.",
        _sequential,
        evidence="table-2",
    ),
    *(
        Claim(
            f"Speed-up of {name} on {threads} threads",
            "Fig. 8, Table 2" if scheme == "data" else "Fig. 9, Table 1",
            f"{gain:.2f}",
            f"Ours is at least {_MIN_SHARE:.0%} of it, with a core for each thread."
            + (" Failing that, workers stand in for threads." if scheme == "data" else ""),
            partial(_reaches, scheme, threads),
            evidence="speedups",
        )
        for scheme, name in SCHEMES.items()
        for threads, gain in paper_speedups(scheme).items()
    ),
    Claim(
        "At 9 MB, 8 threads cut {sequential} s to {data_8} s by data and {subbytes_8} s by "
        "SubBytes".format(**PAPER["at_9_mb_s"]),
        "Figs. 5 and 6",
        " and ".join(
            f"{PAPER['at_9_mb_s']['sequential'] / PAPER['at_9_mb_s'][f'{scheme}_8']:.2f}"
            for scheme in SCHEMES
        ),
        f"Both speed-ups are at least {_MIN_SHARE:.0%} of the paper's, on 8 cores.",
        _at_nine_megabytes,
        evidence="sizes",
    ),
    Claim(
        "Data parallelism beats SubBytes parallelism",
        "Fig. 7",
        "faster",
        "The ratio is over 1, on the most threads that have a core each.",
        _data_wins,
        evidence="sizes",
    ),
    Claim(
        "Masked AES on 8 threads is about 5 times as fast as sequential unmasked AES",
        "Abstract",
        "5 (its tables compare with masked AES)",
        f"The paper's form, on any count of threads, reaches {_MIN_SHARE:.0%} of that against the "
        "unmasked textbook back end.",
        _beats_unmasked,
        evidence="what-masking-costs",
    ),
]

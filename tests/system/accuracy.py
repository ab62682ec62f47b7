"""Measures how far the emulator can be trusted. It needs root, Linux and an idle machine.

    PYTHONPATH=tests python tests/system/accuracy.py [scaling] [cores] [links] [quadratic]

It prints medians with their 95% intervals, and exits with 1 if any misses its goal.
"""

import os
import sys
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from unittest.mock import patch

from counterchain.coordinator.runtime.config import ExecutorConfig
from counterchain.experiments.lab import Case, Experiment, Timing, Trial, estimate, speedup
from counterchain.experiments.lab.real_cores import RealCores
from counterchain.experiments.lab.store import Store
from counterchain.experiments.papers.counter_chain import timing
from counterchain.experiments.profiles import Profile, load_profile
from support.hosts import PlantedHosts
from support.lan import Lan
from support.toy import run

UNSHAPED = load_profile("paper").unshaped()
LINKS = [
    (200_000, Profile("", link=10**7)),
    (1_000_000, Profile("", link=10**8)),
    (1_000_000, Profile("", link=10**8, worker_link=(10**8, 2 * 10**7))),
    (4_000_000, Profile("", link=10**9)),
]


def samples(folder, trials, config, profile):
    experiment, results = (
        Experiment(name="a", title="", summary="", trials=trials),
        mkdtemp(dir=folder),
    )
    run(Path(results), experiment, config=config, profile=profile)
    return Store(Path(results), experiment).data().samples


def emulated(lab, counts, ciphers=timing.CIPHERS):
    for cipher, count in product(ciphers, counts):
        mode, size = "cc" if count > 1 else "cbc", timing.HEADLINE_BYTES
        case = Case(cipher=cipher, mode=mode, processes=count, size_bytes=size)
        yield Trial(case, 21, partial(lab.time_raw, case, workers=count), count)


def gain(found, **columns):
    return speedup(*(found.where(**columns | {"processes": n}) for n in (1, columns["processes"])))


def scaling(folder):
    trials = partial(emulated, counts=timing.PROCESSES)
    found = samples(folder, trials, ExecutorConfig(workers=8), UNSHAPED)
    for cipher, count in product(timing.CIPHERS, timing.PROCESSES[1:]):
        ours = gain(found, cipher=cipher, processes=count)
        yield f"{cipher} on {count} workers: {ours:.2f}, over linear", ours * (1 / count), 0.1


def quadratic(folder):
    """Workers whose kernel's time is made to grow with the square of a task's size."""
    trials = partial(emulated, counts=timing.PROCESSES, ciphers=["aes"])
    with PlantedHosts(folder, *["quadratic"] * 8) as hosts:
        found = samples(folder, trials, ExecutorConfig(cluster=hosts.cluster_file), UNSHAPED)
    for count in timing.PROCESSES[1:]:
        ours = gain(found, processes=count)
        saved = f"{ours.map(timing.percent_saved):.1f}% saved"
        yield f"quadratic on {count} workers: {saved}, over square", ours * count**-2, None


def cores(folder):
    def trials(lab):
        real = RealCores(lab)
        for trial in emulated(lab, (1, 2)):
            size = timing.REAL_CORES_BYTES[trial.case.cipher]
            case = replace(trial.case, series="real", size_bytes=size)
            yield from (trial, Trial(case, 41, partial(real.time_raw, case)))

    found = samples(folder, trials, ExecutorConfig(workers=2), UNSHAPED)
    for cipher in timing.CIPHERS:
        cases = product(("main", "real"), (1, 2))
        groups = [found.where(cipher=cipher, series=it, processes=n) for it, n in cases]
        both = f"{speedup(*groups[:2]):.2f} emulated, over {speedup(*groups[2:]):.2f} real"
        yield f"{cipher} on two: {both}", estimate(lambda a, b, c, d: a * d / b / c, *groups), 0.1


def transfer(lab, case):
    """Bytes to or from each worker at once, or a whole job, which sends them there and back."""
    if case.series == "job":
        return lab.time_raw(case, workers=case.processes)
    cluster, each = lab.pool.first(case.processes, lab.profile), case.size_bytes // case.processes
    seconds = cluster.links(range(case.processes), **{f"{case.series}_bytes": each})
    return Timing(seconds=seconds, backend="none")


def links(folder):
    """The same workers and sockets both times: only what limits the rate differs."""

    def trials(size, lab):
        for series, count in product(("up", "down", "job"), (1, 4)):
            case = Case(series=series, mode="ctr", processes=count, size_bytes=size)
            yield Trial(case, 9, partial(transfer, lab, case), count)

    with Lan(folder, 4) as lan, patch.dict(os.environ, COUNTERCHAIN_LINK="emulated"):
        config = ExecutorConfig(cluster=lan.cluster_file)
        for size, profile in LINKS:
            with lan.inside():
                lan.shape(profile.link, profile.worker_link)
                shaped = samples(folder, partial(trials, size), config, profile.unshaped())
                lan.shape(None)
                ours = samples(folder, partial(trials, size), config, profile)
            for series, count in product(("up", "down", "job"), (1, 4)):
                pair = (it.where(series=series, processes=count) for it in (ours, shaped))
                yield f"{profile.links_text}; {series}, {count}: over tc", speedup(*pair), 0.05


if __name__ == "__main__":
    parts, missed = {part.__name__: part for part in (scaling, cores, links, quadratic)}, False
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as folder:
            for what, ratio, tolerance in parts[name](folder):
                misses = bool(tolerance) and abs(ratio.value - 1) > tolerance
                missed |= misses
                print(f"{what}: {ratio:.3f}" + (" MISSED" if misses else ""), flush=True)
    sys.exit(missed)

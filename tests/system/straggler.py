"""Measures what one slow worker of four costs, in shaped namespaces. It needs root.

    PYTHONPATH=tests python tests/system/straggler.py

The status is 1 if any job takes over a tenth longer than it does without that worker.
"""

import random
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from counterchain import Coordinator
from counterchain.experiments.lab.conditions import Machine
from counterchain.experiments.lab.statistics import median, ratio
from support.commands import run
from support.lan import Lan

FAST, SLOW, GOAL = 10**9, 2 * 10**7, 1.1
MEGABYTES, REPEATS = (1, 4, 16, 64), 9


def seconds(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def times(folder, cluster_file):
    """Only a `Coordinator` that has had a job can know which worker is slow."""
    ends, key = (folder / "in", folder / "out"), folder / "key"
    arguments = "encrypt", "-k", key, ends[0], "-o", ends[1], "--no-sync", "--cluster", cluster_file
    yield "the command", seconds(partial(run, *arguments))
    with Coordinator(cluster=cluster_file) as coordinator:
        coordinator.encrypt_raw(bytes(16), mode="ctr", key=bytes(16), iv=bytes(16))  # Connects.
        job = partial(coordinator.encrypt_file, *ends, key=key, sync=False)
        yield "a first job", seconds(job)
        yield "the next job", seconds(job)


def measure(folder, lan):
    lan.shape(FAST, [SLOW, FAST, FAST, FAST])
    without = folder / "without.toml"
    lines = Path(lan.cluster_file).read_text().splitlines(keepends=True)
    without.write_text("".join(it for it in lines if lan.cluster.hosts[0].host not in it))
    without.chmod(0o600)
    run("keygen", "-o", folder / "key")
    for size in MEGABYTES:
        (folder / "in").write_bytes(random.randbytes(size * 10**6))
        found = defaultdict(lambda: ([], []))
        for _, (side, file) in product(range(REPEATS), enumerate((lan.cluster_file, without))):
            for job, taken in times(folder, file):
                found[job][side].append(taken)
        for job, (ours, best) in found.items():
            yield (
                f"{size} MB, {job}: {median(best).value * 1e3:.0f} ms without it",
                ratio(ours, best),
            )


if __name__ == "__main__":
    print(f"On {Machine.this().cpu}. Ratios of medians of {REPEATS}, with 95% intervals.")
    missed = False
    with TemporaryDirectory() as name, Lan(Path(name), 4) as lan, lan.inside():
        for what, cost in measure(Path(name), lan):
            missed |= (misses := cost.value > GOAL)
            print(f"{what}; with it {cost:.2f} times that" + " MISSED" * misses, flush=True)
    sys.exit(missed)

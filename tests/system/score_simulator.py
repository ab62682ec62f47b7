"""Score `simulate` against real jobs in shaped namespaces. It needs root, and an idle machine.

    .venv/bin/python tests/system/score_simulator.py FIRST_SEED COUNT [--self-timed] [--tcp bbr]

Each seed makes a cluster of mixed speeds and links, and a job. The prediction is made first, and
sees nothing of the real runs. The status is 1 if the errors miss either goal.

Workers keep to a stated speed, which the simulator is told. With --self-timed they are slowed as
in an experiment, and the simulator times the kernels, so the error includes this host's drift.
"""

import argparse
import random
import sys
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from counterchain.common.protocol import wire
from counterchain.coordinator.hooks import CustomCoordinator
from counterchain.coordinator.hooks.clusters import Cluster
from counterchain.experiments.emulation.transport import EmulatedTransport
from counterchain.experiments.lab.conditions import Machine
from counterchain.experiments.profiles import TEXTBOOK, TUNED, Profile
from counterchain.experiments.simulation import Job, predict
from counterchain.experiments.simulation.costs import measure_costs
from counterchain.experiments.simulation.kernel_times import MeasuredKernels
from counterchain.experiments.simulation.prediction import raw_options

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.lan import Lan

MEDIAN_GOAL, WORST_GOAL = 0.05, 0.15
MOST_WORKERS, REPEATS = 8, 5
MEGABIT = 10**6
LINKS, WORKER_LINKS = (50, 100, 100, 200), (20, 50, 100, 200, 200)
"""Two cores cannot be the switch and nine hosts at much higher rates."""

KERNELS = {
    ("aes", TUNED): (2e9, 0.004),
    ("aes", TEXTBOOK): (2e8, 0.03),
    ("des", TEXTBOOK): (5e7, 0.03),
}
"""Roughly what a core does in a second, and a share of it that eight workers can have on two."""


class SteadyWorkers(EmulatedTransport):
    """Each holds a task for as long as a machine of its stated speed would take."""

    def __init__(self, addresses, profile):
        super().__init__(addresses, profile.at_full_speed())
        self._stated = profile

    def send(self, worker, message, payload):
        if isinstance(message, wire.Run):
            speed = self._stated.kernel_speed * self._stated.share_of(worker, message.cipher)
            message = message._replace(hold=len(payload) / speed)
        super().send(worker, message, payload)


def scenario(seed, self_timed=False):
    """The size comes from rough arithmetic, for a job of a second or so."""
    draw = random.Random(seed)
    mode = draw.choice([None, None, None, "cc", "cc", "ctr", "ctr", "cbc"])
    workers = 1 if mode == "cbc" else draw.randint(2, MOST_WORKERS)
    cipher, backend = draw.choice([*KERNELS][1:]) if mode else ("aes", TUNED)
    speed, share = KERNELS[cipher, backend]
    link = draw.choice(LINKS) * MEGABIT
    links = [min(link, draw.choice(WORKER_LINKS) * MEGABIT) for _ in range(workers)]
    parts = [draw.choice([1, 1, 0.7, 0.5, 0.25]) for _ in range(workers)]
    shares = [share * part for part in parts]
    if draw.random() < 0.25:
        shares = [1.0] * workers
    rates = [1 / (8 / each + 1 / (speed * part)) for each, part in zip(links, shares, strict=True)]
    size = int(min(link / 8, sum(rates)) * draw.uniform(0.3, 1.0))
    profile = Profile(str(seed), backend, tuple(shares), link=link, worker_link=tuple(links))
    if not self_timed and max(shares) < 1:
        profile = replace(profile, kernel_speed=speed)
    processes = draw.choice([workers, 16]) if mode else 16
    job = Job(size_bytes=size, workers=workers, mode=mode, cipher=cipher, processes=processes)
    return job, profile


def real_seconds(lan, folder, job, profile):
    """Each run has new connections, as a command would. Only the workers' speeds are emulated."""
    message, out = random.randbytes(job.size_bytes), bytearray(job.size_bytes + 64)
    (folder / "in").write_bytes(message)
    addresses = lan.cluster.addresses()[: job.workers]
    transport = SteadyWorkers if profile.kernel_speed else EmulatedTransport
    with closing(Cluster.over(transport(addresses, profile.unshaped()))) as cluster:
        coordinator = CustomCoordinator(cluster.executor.ready(grace=10))
        if job.mode:
            run = partial(coordinator.encrypt_raw, message, out=out, **raw_options(job, profile))
        else:
            ends = folder / "in", folder / "out"
            run = partial(coordinator.encrypt_file, *ends, key=bytes(32), sync=False)
        started = time.perf_counter()
        run()
        seconds = time.perf_counter() - started
        cluster.settle()
    (folder / "out").unlink(missing_ok=True)
    return seconds


def score(seeds, self_timed, tcp):
    print(f"On {Machine.this().cpu}. Real times are medians of {REPEATS}, with their range.\n")
    print("| seed | job | workers | MB | bound | modelled, s | real, s | error |")
    print("|---" * 8 + "|")
    errors, costs = [], measure_costs()
    with (
        TemporaryDirectory() as name,
        Lan(folder := Path(name), MOST_WORKERS, tcp=tcp) as lan,
        lan.inside(),
    ):
        for seed in seeds:
            job, profile = scenario(seed, self_timed)
            lan.shape(profile.link, profile.worker_link)
            kernel = None if profile.kernel_speed else MeasuredKernels()
            modelled = predict(job, profile, costs=costs, kernel=kernel)
            real = sorted(real_seconds(lan, folder, job, profile) for _ in range(REPEATS))
            errors.append(modelled.seconds / median(real) - 1)
            print(
                f"| {seed} | {job.mode or 'encrypt'}, {job.cipher.upper()} | {job.workers} "
                f"| {job.size_bytes / 1e6:.1f} | {modelled.bound} | {modelled.seconds:.3f} "
                f"| {median(real):.3f} ({real[0]:.3f} to {real[-1]:.3f}) | {errors[-1]:+.1%} |",
                flush=True,
            )
    usual, worst = median(map(abs, errors)), max(map(abs, errors))
    print(f"\nMedian error {usual:.1%}, and the goal is {MEDIAN_GOAL:.0%}.")
    print(f"Worst error {worst:.1%}, and the goal is {WORST_GOAL:.0%}.")
    return usual <= MEDIAN_GOAL and worst <= WORST_GOAL


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--self-timed", action="store_true")
    parser.add_argument("--tcp", choices=["cubic", "bbr", "reno"], default="cubic")
    asked = parser.parse_args()
    sys.exit(not score(range(asked.first, asked.first + asked.count), asked.self_timed, asked.tcp))

"""A worker with a fault planted in its kernel: planted_worker.py FAULT [the worker's options]."""

import sys
import time

from counterchain.common.kernels import Kernel
from counterchain.worker.cli import main

FACTORS = {
    "none": lambda size: 1,
    "slow": lambda size: 3,
    "quadratic": lambda size: size / 60_000,
}
"""How many times as long a task of a size takes. None can take less than it really does."""

factor, run_and_tag = FACTORS[sys.argv.pop(1)], Kernel.run_and_tag


def planted(kernel, states, data, *rest):
    started = time.thread_time()
    result = run_and_tag(kernel, states, data, *rest)
    end = started + factor(len(data)) * (time.thread_time() - started)
    while time.thread_time() < end:
        pass
    return result


Kernel.run_and_tag = planted
main()

"""`counterchain experiment sweep`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from ...common.errors import CounterchainError
from ...common.modes.base import MAX_PROCESSES, Mode
from ...common.platform.console import say
from ...coordinator.cli.options import executor_options
from ...coordinator.hooks import ExecutorConfig
from ..lab.campaign import Order, carry_out
from ..modes.dry_run import decrypts
from ..options import (
    cipher_option,
    hiding,
    modes_option,
    out_option,
    processes_option,
    profile_option,
    sizes_option,
)
from ..profiles import Profile, load_profile
from ..sweep import EXPERIMENT
from ..sweep.plan import MAX_SAMPLES, MAX_SIZE, Plan
from ..sweep.timing import THREADS, trials
from .running import measure_and_report, or_local_workers

_REPEATS = 15
"""Enough for the median's 95% interval to leave out the three fastest and the three slowest."""


@hiding("dask", "dask_plaintext", "shared")
@click.command()
@modes_option(required=True, help="Modes, such as cc,cbc,my.py.")
@sizes_option(MAX_SIZE)
@processes_option(
    default="1,2,4,8",
    show_default=True,
    help=f"Chains, each with a worker while there are enough: up to {MAX_PROCESSES}.",
)
@cipher_option
@click.option(
    "--repeats",
    type=click.IntRange(1, MAX_SAMPLES),
    default=_REPEATS,
    show_default=True,
    metavar="N",
    help="Samples of each case.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    help="Fix the samples' order, the keys and the messages.",
)
@profile_option(
    None,
    "By default paper, the papers' slow machines, where `simulate` takes today. A --cluster runs "
    "as it is.",
)
@out_option()
@executor_options
def sweep(
    modes: tuple[Mode, ...],
    sizes: tuple[int, ...],
    processes: tuple[int, ...],
    ciphers: tuple[str, ...],
    repeats: int,
    seed: int | None,
    profile: str | None,
    out: Path,
    config: ExecutorConfig,
) -> None:
    """Time any modes, sizes and numbers of chains.

    It says from which size each wins. Each LIST has commas. It runs on eight local workers unless
    told otherwise, and never on Dask or shared storage. Repeat an interrupted command to resume
    it. Any other earlier sweep in DIR is moved to DIR/earlier.

    \b
    Examples:
      counterchain experiment sweep --mode cc,cbc --size 1kB,20kB,200kB --out results
      counterchain experiment sweep --mode cc,ctr --size 1MB,64MB --chains 4,16 \\
          --cluster cluster.toml --out results
    """
    if config.shared is not None:
        raise CounterchainError(
            "a sweep's messages are in memory, so --shared would do nothing",
            "leave it out, or time shared storage with `experiment run scaling`",
        )
    plan = Plan(modes, ciphers, sizes, processes, repeats)
    plan.check()
    config, machines = or_local_workers(config), _machines(profile, config)
    for note in plan.notes:
        say("note", note)
    for mode in modes:
        if mode.traces and not decrypts(mode, ciphers[0]):
            say("warning", f"{mode.name} does not decrypt; `mode test {mode.file}` shows how")
    given = {"seed": seed, THREADS: config.threads}
    options = plan.options | {name: str(it) for name, it in given.items() if it is not None}
    order = Order(replace(EXPERIMENT, trials=partial(trials, plan)), machines, options, seed=seed)
    measure_and_report(out, lambda: carry_out([order], out, config))


def _machines(name: str | None, config: ExecutorConfig) -> Profile:
    """What the jobs really get, which is what the report must name."""
    if name is None and config.cluster:
        return load_profile("today").unshaped()
    profile = load_profile("paper" if name is None else name)
    if not config.threads:
        return profile
    if (bare := profile.at_full_speed().unshaped()) != profile:
        say("note", f"threads are not slowed and have no links; they run {profile.backend} kernels")
    return bare

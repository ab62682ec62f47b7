"""`counterchain simulate`."""

import click

from ...common.modes.base import MAX_PROCESSES, Mode
from ...common.platform.console import say
from ...common.platform.status_line import StatusLine
from ..options import (
    Counts,
    ListOption,
    cipher_option,
    modes_option,
    processes_option,
    profile_option,
    sizes_option,
)
from ..profiles import load_profile
from . import output
from .plan import MAX_SIZE, MAX_WORKERS, Plan
from .prediction import Job, Prediction, predict


@click.command()
@modes_option(help="Modes of `raw`, such as cc,cbc,my.py. By default, the job of `encrypt`.")
@sizes_option(MAX_SIZE)
@click.option(
    "--workers",
    required=True,
    cls=ListOption,
    type=Counts(MAX_WORKERS),
    help=f"Numbers of workers, each a machine of one core: up to {MAX_WORKERS}.",
)
@processes_option(
    help=f"Chains: up to {MAX_PROCESSES}. By default {MAX_PROCESSES}, or with --mode one for each "
    "worker.",
)
@cipher_option
@profile_option(
    "today", "By default today, machines like this one, where `experiment sweep` takes paper."
)
@click.option("--shared", is_flag=True, help="Workers read and write the files themselves.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
def simulate(
    modes: tuple[Mode, ...],
    sizes: tuple[int, ...],
    workers: tuple[int, ...],
    processes: tuple[int, ...],
    ciphers: tuple[str, ...],
    profile: str,
    shared: bool,
    as_json: bool,
) -> None:
    """Predict a job's time on a cluster that you do not have.

    The real scheduler runs on a virtual clock, and no data is encrypted. Each answer names what
    bounds it: the kernel, a link, the coordinator or a straggler. Each LIST has commas.

    \b
    Examples:
      counterchain simulate --size 1GB --workers 1,8,1024
      counterchain simulate --size 1TB --workers 64 --shared --json
      counterchain simulate --mode cc,cbc --size 1kB,20kB,200kB --workers 8 --profile paper
    """
    machines = load_profile(profile)
    plan = Plan(modes, ciphers, sizes, workers, processes, shared)
    jobs = list(dict.fromkeys(job for _, job in plan.runs))
    found: dict[Job, Prediction] = {}
    status = StatusLine()
    try:
        for job in jobs:
            status.show(f"simulating job {len(found) + 1} of {len(jobs)}")
            found[job] = predict(job, machines)
    finally:
        status.clear()
    listed = max(map(len, (machines.cpu_share, machines.des_cpu_share, machines.worker_link)))
    if (most := max(job.workers for job in jobs)) < listed:
        say("note", f"{machines.name} lists {listed} workers, and jobs use only the first {most}")
    for note in plan.notes:
        say("note", note)
    if as_json:
        output.print_json(plan.runs, found, machines)
    else:
        output.print_text(found, machines)

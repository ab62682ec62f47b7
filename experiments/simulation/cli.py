"""`counterchain simulate`."""

import click

from ...common.modes.base import MAX_PROCESSES, Mode
from ...common.platform.console import say
from ...common.platform.status_line import StatusLine
from ..options import MODE_LIST, Counts, ListOption, Sizes, cipher_option
from ..profiles import load_profile, shipped
from ..words import size_text
from . import output
from .prediction import Job, Prediction, predict
from .question import MAX_SIZE, MAX_WORKERS, Question


@click.command()
@click.option(
    "--mode",
    "modes",
    cls=ListOption,
    type=MODE_LIST,
    help="Modes of `raw`, such as cc,cbc,my.py. By default, the job of `encrypt`.",
)
@click.option(
    "--size",
    "sizes",
    required=True,
    cls=ListOption,
    type=Sizes(MAX_SIZE),
    help=f"Messages' sizes, such as 200kB,1GB: up to {size_text(MAX_SIZE)}.",
)
@click.option(
    "--workers",
    required=True,
    cls=ListOption,
    type=Counts(MAX_WORKERS),
    help=f"Numbers of workers, each a machine of one core: up to {MAX_WORKERS}.",
)
@click.option(
    "--processes",
    "--chains",
    cls=ListOption,
    type=Counts(MAX_PROCESSES),
    help=f"Chains: up to {MAX_PROCESSES}. By default {MAX_PROCESSES}, or with --mode one for each "
    "worker.",
)
@cipher_option
@click.option(
    "--profile",
    default="today",
    metavar="NAME|FILE",
    help=f"The machines and links: {', '.join(shipped())}, or a file. By default today.",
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
    question = Question(modes, ciphers, sizes, workers, processes, shared)
    jobs = list(dict.fromkeys(job for _, job in question.runs))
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
    for note in question.notes:
        say("note", note)
    if as_json:
        output.print_json(question.runs, found, machines)
    else:
        output.print_text(found, machines)

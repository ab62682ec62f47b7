"""`counterchain experiment`."""

from pathlib import Path

import click

from ..common.errors import ClusterError, CounterchainError
from ..common.platform.console import say
from ..coordinator.cli.options import executor_options
from ..coordinator.hooks import ExecutorConfig
from .lab.campaign import run_experiments
from .lab.results import locked
from .profiles import Profile, load_profile, shipped
from .registry import EXPERIMENTS, named
from .report.page import write_report

_DEFAULT_WORKERS = 8


@click.group()
def experiment() -> None:
    """Reproduce the papers, and report on each of their claims."""


@experiment.command("list")
def list_experiments() -> None:
    """Name the experiments and their options.

    \b
    Example:
      counterchain experiment list
    """
    rows = []
    for each in EXPERIMENTS:
        rows.append((each.name, each.summary))
        rows += [(f"  --set {o.name}=…", f"{o.help} [{'|'.join(o.choices)}]") for o in each.options]
    formatter = click.HelpFormatter()
    formatter.write_dl(rows)
    click.echo(formatter.getvalue(), nl=False)


@experiment.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@click.option("--quick", is_flag=True, help="Take fewer sizes and repeats.")
@click.option(
    "--profile",
    metavar="NAME|FILE",
    help=f"The machines to emulate: {', '.join(shipped())}, or a file. By default paper, which "
    "then leaves a --cluster at its own speed.",
)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="OPTION=VALUE",
    help="Set an option that `list` shows.",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for the samples and the report.",
)
@executor_options
def run(
    names: tuple[str, ...],
    quick: bool,
    profile: str | None,
    settings: tuple[str, ...],
    out: Path,
    config: ExecutorConfig,
) -> None:
    """Run the named experiments, or `all`, and write DIR/report.html.

    They run on eight local workers unless told otherwise, and never on Dask. Repeat an interrupted
    command to resume it. Any other earlier run in DIR is moved to DIR/earlier.

    \b
    Examples:
      counterchain experiment run counter-chain --quick --out results
      counterchain experiment run all --profile today --workers 4 --out results
      counterchain experiment run scaling --cluster cluster.toml --set mode=ctr --out results
    """
    experiments, machines = named(names), chosen_profile(profile, config)
    chosen = dict(map(_setting, settings))
    config = config if config.chosen else config._replace(workers=_DEFAULT_WORKERS)
    with locked(out):
        try:
            finished = run_experiments(experiments, out, config, machines, quick, chosen)
        except KeyboardInterrupt:
            say("note", f"the samples so far are saved in {out}, and the same command resumes")
            raise
        _report(out)
    if not finished:
        raise ClusterError(
            "the run is unfinished, because workers are down",
            "start them and repeat this command, which takes only the missing samples",
        )


@experiment.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def report(folder: Path) -> None:
    """Redraw the report and the plots in DIR from its saved data.

    \b
    Example:
      counterchain experiment report results
    """
    _report(folder)


def chosen_profile(name: str | None, config: ExecutorConfig) -> Profile:
    """Separate hosts need no emulation, so they get none unless the user names a profile."""
    if name is not None:
        return load_profile(name)
    paper = load_profile("paper")
    return paper.at_full_speed().unshaped() if config.cluster else paper


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.lower().partition("=")
    if not equals:
        raise CounterchainError(
            f"--set {text} gives no value", "write OPTION=VALUE, as `experiment list` shows"
        )
    return name.strip(), value.strip()


def _report(folder: Path) -> None:
    page, sections = write_report(folder, EXPERIMENTS)
    for section in sections:
        click.echo(f"{section.experiment.name}: {section.tally}", err=True)
        for check in section.failed_checks:
            say("warning", f"{section.experiment.name} failed its check “{check.statement}”")
    click.echo(f"report: {page}")

"""`counterchain experiment`."""

from pathlib import Path

import click
from click.core import ParameterSource

from ...common.errors import CounterchainError
from ...coordinator.cli.options import executor_options
from ...coordinator.hooks import ExecutorConfig
from . import compare, sweep
from ..lab.campaign import run_experiments
from ..profiles import Profile
from ..profiles import load_profile
from ..profiles import shipped
from ..registry import EXPERIMENTS
from ..registry import named
from .running import measure_and_report
from .running import or_local_workers
from .running import out_option
from .running import redraw


@click.group()
def experiment() -> None:
    """Reproduce the papers, time cases of your own, and compare runs."""


experiment.add_command(sweep.sweep)
experiment.add_command(compare.compare)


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
    default="paper",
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
@out_option("The folder for the samples and the report.")
@executor_options
def run(
    names: tuple[str, ...],
    quick: bool,
    profile: str,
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
    asked = click.get_current_context().get_parameter_source("profile") != ParameterSource.DEFAULT
    chosen = dict(map(_setting, settings))
    asked |= chosen.get("speed") == "profile"
    experiments, machines = named(names), chosen_profile(profile if asked else None, config)
    config = or_local_workers(config)
    measure_and_report(
        out, lambda: run_experiments(experiments, out, config, machines, quick, chosen)
    )


@experiment.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def report(folder: Path) -> None:
    """Redraw the report and the plots in DIR from its saved data.

    \b
    Example:
      counterchain experiment report results
    """
    redraw(folder)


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

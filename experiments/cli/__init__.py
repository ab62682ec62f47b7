"""`counterchain experiment`."""

from pathlib import Path

import click
from click.core import ParameterSource

from ...common.errors import CounterchainError
from ...coordinator.cli.completion import one_of
from ...coordinator.cli.options import executor_options
from ...coordinator.hooks import ExecutorConfig
from ..lab.campaign import run_experiments
from ..options import hiding, out_option, profile_option
from ..profiles import Profile, load_profile
from ..registry import EXPERIMENTS, named
from . import compare, sweep
from .running import measure_and_report, or_local_workers, redraw

_NAMES = [*(each.name for each in EXPERIMENTS), "all"]
_SETTINGS = [f"{o.name}={it}" for each in EXPERIMENTS for o in each.options for it in o.choices]


@click.group()
def experiment() -> None:
    """Reproduce the papers, or time cases of your own."""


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


@hiding("dask", "dask_plaintext")
@experiment.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...", shell_complete=one_of(_NAMES))
@click.option("--quick", is_flag=True, help="Take fewer sizes and repeats.")
@profile_option("paper", "By default paper, but a --cluster runs at its own speed.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="OPTION=VALUE",
    help="Set an option that `list` shows.",
    shell_complete=one_of(_SETTINGS),
)
@out_option()
@executor_options
def run(
    names: tuple[str, ...],
    quick: bool,
    profile: str,
    settings: tuple[str, ...],
    out: Path,
    config: ExecutorConfig,
) -> None:
    """Run experiments, or `all`, and write DIR/report.html.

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
    """Redraw the report in DIR from its saved data.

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

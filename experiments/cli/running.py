"""What the commands of `experiment` share: where they run, and what they print."""

from collections.abc import Callable
from pathlib import Path

import click

from ...common.errors import ClusterError
from ...common.platform.console import printable, say
from ...coordinator.hooks import ExecutorConfig
from .. import sweep
from ..lab import Data
from ..lab.results import locked
from ..registry import REPORTED
from ..report.page import write_report
from ..report.terminal import print_table
from ..sweep import tables

_DEFAULT_WORKERS = 8


def or_local_workers(config: ExecutorConfig) -> ExecutorConfig:
    return config if config.chosen else config._replace(workers=_DEFAULT_WORKERS)


def measure_and_report(out: Path, measure: Callable[[], bool]) -> None:
    """`measure` fills the folder, and says whether it finished."""
    with locked(out):
        try:
            finished = measure()
            redraw(out)
        except KeyboardInterrupt as stop:
            stop.add_note(f"the samples so far are saved in {out}, to resume from")
            raise
    if not finished:
        raise ClusterError(
            "the run is unfinished, because workers are down",
            "start them and repeat this command, which takes only the missing samples",
        )


def redraw(folder: Path) -> None:
    page, sections = write_report(folder, REPORTED)
    for section in sections:
        if section.experiment is sweep.EXPERIMENT:
            _print_sweep(section.data, section.warnings)
        else:
            click.echo(f"{section.experiment.name}: {section.tally}", err=True)
            for sentence in () if section.claims else section.headline:
                click.echo(printable(sentence), err=True)
        for caveat in section.caveats:
            say("warning", f"{section.experiment.name}: {caveat}")
        for check in section.failed_checks:
            say("warning", f"{section.experiment.name} failed its check “{check.statement}”")
    click.echo(f"report: {page}")


def _print_sweep(data: Data, warnings: list[str]) -> None:
    if data.samples:
        print_table(tables.medians(data), text_columns=3)
        click.echo("\n".join(["", *tables.sentences(data)]))
    for warning in warnings:
        say("warning", warning)

"""`counterchain experiment compare`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from ...common.errors import CounterchainError
from ...common.platform.console import printable, say
from ..compare import exhibits, summary
from ..compare.runs import Comparison, compared
from ..lab import Missing, Plot, Table
from ..lab.results import locked
from ..lab.store import RUN, replace_file
from ..options import (
    out_option,
)
from ..report.export import as_csv
from ..report.page import write_page
from ..report.terminal import print_table

MAX_FOLDERS = 16
_MAX_PRINTED = 40


@click.command()
@click.argument("folders", metavar="DIR DIR...", nargs=-1, type=click.Path(path_type=Path))
@out_option("The folder for the page and ratios.csv.")
def compare(folders: tuple[Path, ...], out: Path) -> None:
    """Set saved runs side by side.

    The first DIR is the baseline. Sweeps and experiments are matched case by case, each ratio of
    times has its interval, and whatever differs in their conditions is listed.

    \b
    Example:
      counterchain experiment compare before after --out comparison
    """
    if not 2 <= len(folders) <= MAX_FOLDERS:
        raise click.UsageError(f"name 2 to {MAX_FOLDERS} folders of results, not {len(folders)}.")
    comparisons, left_out = compared(folders)
    if any(out.glob(f"*/{RUN}.json")) or any(out.glob(f"{RUN}.json")):
        raise CounterchainError(
            f"{out} holds results, whose report a comparison would replace",
            "give --out a folder of its own",
        )
    sentences = [sentence for it in comparisons for sentence in summary.sentences(it)]
    warnings = [warning for it in comparisons for warning in summary.warnings(it)]
    warnings += [f"Left out: {reason}." for reason in left_out]
    labels = dict.fromkeys(side.label for it in comparisons for side in it.sides)
    cpus = dict.fromkeys(s.data.run.conditions.machine.cpu for it in comparisons for s in it.sides)
    with locked(out):
        replace_file(out / "ratios.csv", as_csv(exhibits.figures(comparisons)).encode())
        title = f"Comparing {', '.join(labels)}"
        page = write_page(out, title, sentences, _makers(comparisons), ", ".join(cpus), warnings)
    for comparison in comparisons:
        _print(comparison)
    click.echo("\n".join(sentences))
    for warning in warnings:
        say("warning", warning)
    click.echo(f"report: {page}")


def _makers(comparisons: Sequence[Comparison]) -> Iterator[Callable[[], Plot | Table]]:
    for it in comparisons:
        yield partial(exhibits.conditions, it)
        yield partial(exhibits.plot, it)
        if any(not claim.own for claim in it.experiment.claims):
            yield partial(exhibits.verdicts, it)
        yield partial(exhibits.ratios, it)


def _print(comparison: Comparison) -> None:
    name, differences = comparison.experiment.name, summary.differences(comparison)
    click.echo(f"{name}: the conditions {'differ in' if differences else 'are the same'}")
    for condition, values in differences.items():
        each = (f"{it} ({side.label})" for it, side in zip(values, comparison.sides, strict=True))
        click.echo(printable(f"  {condition}: {'; '.join(each)}"))
    click.echo()
    print_table(exhibits.ratios(comparison, _MAX_PRINTED), len(exhibits.varying(comparison)) + 1)
    click.echo()
    with suppress(Missing):
        print_table(exhibits.verdicts(comparison), text_columns=1 + len(comparison.sides))
        click.echo()

"""The report of a folder of results: one page that opens with its conclusion."""

from collections.abc import Sequence
from pathlib import Path

from ...common.errors import CounterchainError
from ..lab import Data, Experiment, Verdict
from ..lab.results import EARLIER
from ..lab.store import RUN, Store
from . import verdicts
from .section import Section, section
from .shell import publish

_WHICH_FOLDER = "name the folder that `experiment run` had as --out"


def write_report(results: Path, experiments: Sequence[Experiment]) -> tuple[Path, list[Section]]:
    """Draw everything that `results` holds, from its saved data alone."""
    if not results.is_dir():
        raise CounterchainError(f"there is no folder {results}", _WHICH_FOLDER)
    stores = [store for each in experiments if (store := Store(results, each)).has(RUN)]
    if not stores:
        raise CounterchainError(f"{results} holds no results", _WHICH_FOLDER)
    saved = {store: store.data() for store in stores}  # Find damage before the slow part.
    sections = [_section(store, data) for store, data in saved.items()]
    page = publish(
        results,
        {name: content for each in sections for name, content in each.files().items()},
        "report.html",
        title=_title(sections),
        sections=sections,
        earlier=sorted({run.parents[1].name for run in results.glob(f"{EARLIER}/*/*/{RUN}.json")}),
        Verdict=Verdict,
        verdicts=verdicts,
    )
    return page, sections


def _section(store: Store, data: Data) -> Section:
    try:
        return section(store.experiment, data)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        # Each cell was checked as it was read, but only an experiment knows what they mean.
        raise CounterchainError(
            f"cannot draw the results in {store.folder}, which hold a value that no run gives "
            f"({type(error).__name__}: {error})",
            "restore samples.csv and the JSON files as they were written, or move that folder "
            "away and run again",
        ) from error


def _title(sections: Sequence[Section]) -> str:
    papers = [each for each in sections if each.claims]
    if not papers:
        return " and ".join(each.experiment.title for each in sections)
    subject = papers[0].experiment.title if len(papers) == 1 else f"{len(papers)} papers"
    return f"{subject}: {verdicts.conclusion([pair for each in papers for pair in each.claims])}"

"""Writes a folder's page: the report of its results, or a comparison."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...common.errors import CounterchainError, trying_to
from ...common.platform import signals
from ...common.platform.syncing import make_folders
from ..lab import Basis, Data, Experiment, Plot, Table, Verdict
from ..lab.results import EARLIER, PAGE
from ..lab.store import RUN, Store, replace_file
from . import verdicts
from .rendering import draw
from .section import Section, section
from .templates import fill


def saved_runs(results: Path, experiments: Sequence[Experiment]) -> list[Store]:
    """The runs in a folder of results, which must hold one."""
    if stores := [store for each in experiments if (store := Store(results, each)).has(RUN)]:
        return stores
    raise CounterchainError(
        f"{results} holds no results" if results.is_dir() else f"there is no folder {results}",
        "name a folder that `experiment run` or `experiment sweep` had as --out",
    )


def write_report(results: Path, experiments: Sequence[Experiment]) -> tuple[Path, list[Section]]:
    """Draw everything that `results` holds, from its saved data alone."""
    stores = saved_runs(results, experiments)
    saved = {store: store.data() for store in stores}  # Find damage before the slow part.
    sections = [_section(store, data) for store, data in saved.items()]
    page = _publish(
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


def write_page(
    folder: Path,
    title: str,
    sentences: Sequence[str],
    makers: Iterable[Callable[[], Plot | Table]],
    setting: str,
    warnings: Sequence[str] = (),
) -> Path:
    """A page with no claims, such as a comparison, and its exhibits' files beside it."""
    exhibits, omissions = draw(makers, setting)
    files = {name: content for each in exhibits for name, content in each.files.items()}
    parts = {"sentences": sentences, "warnings": warnings, "omissions": omissions}
    return _publish(folder, files, "plain.html", title=title, exhibits=exhibits, **parts)


def _publish(folder: Path, files: Mapping[str, bytes], template: str, **values: Any) -> Path:
    """Write the files, and then the page."""
    html = fill(template, Basis=Basis, **values)
    for name, content in files.items():
        with trying_to(f"make {(folder / name).parent}"):
            make_folders((folder / name).parent)
        replace_file(folder / name, content)
    signals.make_commit_final()  # The page is the last thing that a command writes.
    replace_file(folder / PAGE, html.encode())
    return folder / PAGE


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

"""What every page is made of: exhibits with their files, in a page that needs no other."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...common.errors import trying_to
from ...common.platform import signals
from ...common.platform.syncing import make_folders
from ..lab import Basis, Missing, Plot, Table
from ..lab.store import replace_file
from . import export, plots
from .pictures import Pictures, render
from .templates import fill

PAGE = "report.html"


class Shown(NamedTuple):
    """An exhibit, ready for a page."""

    exhibit: Plot | Table
    files: dict[str, bytes]
    """By their paths in the experiment's folder."""
    pictures: Pictures | None = None


def shown(exhibit: Plot | Table, setting: str, in_column: bool = False) -> Shown:
    """The `setting` names the machine. Call this inside `plots.theme`."""
    footer = f"{' and '.join(exhibit.basis)} · {setting}" if exhibit.basis else ""
    if isinstance(exhibit, Table):
        texts = {"csv": export.as_csv(exhibit), "tex": export.as_latex(exhibit, footer)}
        files = {f"tables/{exhibit.name}.{kind}": text.encode() for kind, text in texts.items()}
        return Shown(exhibit, files)
    drawn = render(exhibit.figure, footer, in_column)
    files = {f"{exhibit.name}.{kind}": content for kind, content in drawn.files.items()}
    return Shown(exhibit, files, drawn)


def draw(
    makers: Iterable[Callable[[], Plot | Table]], setting: str, lead_in_column: bool = False
) -> tuple[list[Shown], list[str]]:
    """The exhibits that can be made, and why the others cannot. The first plot is the lead."""
    exhibits: list[Shown] = []
    omissions = []
    for make in makers:
        try:
            with plots.theme():
                in_column = lead_in_column and not lead_of(exhibits)
                exhibits.append(shown(make(), setting, in_column))
        except Missing as reason:
            omissions.append(str(reason))
    return exhibits, omissions


def lead_of(exhibits: Sequence[Shown]) -> Shown | None:
    return next((each for each in exhibits if each.pictures), None)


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
    return publish(folder, files, "plain.html", title=title, exhibits=exhibits, **parts)


def publish(folder: Path, files: Mapping[str, bytes], template: str, **values: Any) -> Path:
    """Write the files, and then the page."""
    html = fill(template, Basis=Basis, **values)
    for name, content in files.items():
        with trying_to(f"make {(folder / name).parent}"):
            make_folders((folder / name).parent)
        replace_file(folder / name, content)
    signals.make_commit_final()  # The page is the last thing that a command writes.
    replace_file(folder / PAGE, html.encode())
    return folder / PAGE

"""The folder given to `--out`. Runs never mix in it, and none is ever deleted."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from ...common.errors import CounterchainError, trying_to
from ...common.platform.locks import try_lock
from ...common.platform.syncing import make_folders, sync_folder
from .conditions import Run
from .store import RUN, Store, replace_file

EARLIER = "earlier"
PAGE = "report.html"
_LOCK = ".lock"
_UNDER_WAY = ".under-way"
"""Marks a run whose command has not ended: even if it is finished, it still lacks its report."""


@contextmanager
def locked(results: Path) -> Iterator[None]:
    """Make the folder, and keep other runs out of it. A run that saves nothing leaves nothing."""
    with trying_to(f"write in {results}"):
        made = [folder for folder in (results, *results.parents) if not folder.exists()]
        make_folders(results)
        lock = (results / _LOCK).open("ab")
    with lock:
        if not try_lock(lock.fileno()):
            raise CounterchainError(
                f"another run is writing to {results}", "wait for it, or give --out another folder"
            )
        try:
            yield
            for mark in results.glob(f"*/{_UNDER_WAY}"):
                with trying_to(f"remove {mark}"):
                    mark.unlink()
                    sync_folder(mark.parent)
        finally:
            with suppress(OSError):
                if os.listdir(results) == [_LOCK]:
                    try:
                        (results / _LOCK).unlink()
                    except PermissionError:  # Windows removes only a file that nobody has open.
                        lock.close()
                        (results / _LOCK).unlink()
                    for folder in made:
                        folder.rmdir()


def prepare(planned: Sequence[tuple[Store, Run]], say: Callable[[str], None]) -> None:
    """Leave in each store a run to carry on with: the one that was there, or the new one.

    A command that repeats an interrupted one keeps all that it had done, finished experiments too.
    Any other measures afresh, and archives what it finds.
    """
    found = {store: store.load(RUN, Run) for store, _ in planned if store.has(RUN)}
    matching = {s for s, new in planned if s in found and _continues(found[s], new)}
    resuming = any(not found[s].finished or (s.folder / _UNDER_WAY).exists() for s in matching)
    for store, new in planned:
        if not (resuming and store in matching):
            if store in found:
                kept = _archive(store, found[store])
                say(f"{store.experiment.name}: the earlier run is kept in {kept}")
            store.begin(new)
        replace_file(store.folder / _UNDER_WAY, b"")


def _continues(old: Run, new: Run) -> bool:
    return (old.format, old.conditions) == (new.format, new.conditions)


def _archive(store: Store, run: Run) -> Path:
    """Move a run into a folder that `experiment report` and `--out` accept as it is."""
    digits = "".join(filter(str.isdigit, run.started))
    stem = store.folder.parent / EARLIER / f"{digits[:8]}-{digits[8:14]}"
    candidates = (stem.with_name(f"{stem.name}-{n}") if n > 1 else stem for n in count(1))
    archive = next(archive for archive in candidates if not (archive / store.folder.name).exists())
    with trying_to(f"move {store.folder} to {archive}"):
        make_folders(archive)
        with suppress(FileNotFoundError):  # Its links lead into the run, so it goes along.
            (store.folder.parent / PAGE).replace(archive / PAGE)
        store.folder.rename(archive / store.folder.name)
        sync_folder(archive)
        sync_folder(store.folder.parent)
    return archive

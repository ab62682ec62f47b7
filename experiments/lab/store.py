"""One experiment's folder of results, written as they come so that nothing is ever lost."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, cast

from ...common.errors import CounterchainError, trying_to
from ...common.platform.syncing import make_folders, sync_file
from ...common.storage.files import File
from .conditions import FORMAT, Run
from .experiment import Experiment
from .findings import Data
from .migration import migrated
from .records import decode, encode
from .sample_rows import BadLine, SampleRows
from .samples import Sample, Samples

T = TypeVar("T")

RUN = "run"
_SAMPLES = "samples.csv"


def replace_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, and sync it."""
    with File(path, force=True).open_output() as output:
        output.write(0, content)
        output.commit()


class Store:
    def __init__(self, results: Path, experiment: Experiment) -> None:
        self.experiment = experiment
        self.folder = results / experiment.name
        self._rows = SampleRows(experiment)

    def has(self, name: str) -> bool:
        return self._path(name).exists()

    def save(self, name: str, record: object) -> None:
        replace_file(self._path(name), json.dumps(encode(record), indent=1).encode() + b"\n")

    def load(self, name: str, kind: type[T]) -> T:
        with _reading(path := self._path(name)):
            fields = json.loads(path.read_text("utf-8-sig"))
            if fields in ([], {}):  # Every rule of the form "all of them" would hold.
                raise ValueError("it is empty")
            if name == RUN and fields["format"] > FORMAT:
                raise CounterchainError(
                    f"{path} has format {fields['format']}, and this version reads up to {FORMAT}",
                    "upgrade counterchain, or use another folder",
                )
            return cast(T, decode(kind, migrated(fields) if name == RUN else fields))

    def begin(self, run: Run) -> None:
        if (self.folder / _SAMPLES).exists():
            raise CounterchainError(
                f"{self.folder} holds samples, but no {RUN}.json to say how they were taken",
                "move that folder away, or give --out another",
            )
        with trying_to(f"make {self.folder}"):
            make_folders(self.folder)
        self.save(RUN, run)

    def resume(self) -> list[Sample]:
        """Get ready to `add`, and return the samples so far."""
        samples = self._samples(finished=False)
        replace_file(self.folder / _SAMPLES, self._rows.text(samples).encode())
        return samples

    def add(self, sample: Sample) -> None:
        """This does not `sync`, which would disturb the next sample."""
        path = self.folder / _SAMPLES
        with trying_to(f"write {path}"), path.open("ab") as file:
            file.write(self._rows.line(sample).encode())

    def sync(self) -> None:
        path = self.folder / _SAMPLES
        with trying_to(f"write {path}"), path.open("ab") as file:
            sync_file(file.fileno())

    def finish(self, run: Run) -> None:
        self.save(RUN, replace(run, finished=True, samples=len(self._samples(finished=False))))

    def data(self) -> Data:
        run = self.load(RUN, Run)
        observed = {
            observation.name: self.load(observation.name, observation.kind)
            for observation in self.experiment.observations
            if self.has(observation.name)
        }
        return Data(run, Samples(self._samples(run.finished, run.samples)), observed)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _samples(self, finished: bool, taken: int | None = None) -> list[Sample]:
        path = self.folder / _SAMPLES
        if not finished and not path.exists():
            return []
        with _reading(path):
            text = path.read_text("utf-8-sig")
            if not finished:
                text = text[: text.rfind("\n") + 1]  # A run that was killed may leave half a row.
            elif not text.strip():
                raise ValueError("it is empty")
            samples = self._rows.parse(text)
            if taken is not None and len(samples) != taken:
                change = "it is cut short" if len(samples) < taken else "rows were added"
                raise ValueError(
                    f"{change}: it has {len(samples)} samples, and the run took {taken}"
                )
            return samples


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with trying_to(f"read {path}"):
            yield
    except (ArithmeticError, KeyError, RecursionError, TypeError, ValueError) as error:
        place, cause = str(path), str(error)
        match error:
            case BadLine():
                place, cause = f"line {error.args[0]} of {path}", error.args[1]
            case UnicodeError():
                cause = "it is not text in UTF-8"
            case json.JSONDecodeError():
                cause = f"it is cut short or damaged, at line {error.lineno}"
            case KeyError():
                cause = f"it lacks {error}"
        raise CounterchainError(
            f"cannot understand {place}: {cause}",
            f"restore the file as it was written, or move {path.parent} away and run again",
        ) from None

"""One experiment's folder of results, written as they come so that nothing is ever lost."""

import csv
import io
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar, cast, get_type_hints

from ...common.errors import CounterchainError, trying_to
from ...common.platform.syncing import make_folders, sync_file
from ...common.storage.files import File
from .conditions import FORMAT, Run
from .experiment import Experiment
from .findings import Data
from .migration import migrated
from .records import decode, encode
from .samples import Basis, Sample, Samples, Timing

T = TypeVar("T")

RUN = "run"
_SAMPLES = "samples.csv"
_TIMING = ("seconds", "basis", "backend", "workers", "compute", "wire", "waiting", "flag")


def replace_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, and sync it."""
    with File(path, force=True).open_output() as output:
        output.write(0, content)
        output.commit()


class Store:
    def __init__(self, results: Path, experiment: Experiment) -> None:
        self.experiment = experiment
        self.folder = results / experiment.name
        self._case_types = get_type_hints(experiment.case)
        self._columns = [*self._case_types, "repeat", *_TIMING, *experiment.readings]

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
        lines = [_line(self._columns), *map(self._row, samples)]
        replace_file(self.folder / _SAMPLES, "".join(lines).encode())
        return samples

    def add(self, sample: Sample) -> None:
        """This does not `sync`, which would disturb the next sample."""
        path = self.folder / _SAMPLES
        with trying_to(f"write {path}"), path.open("ab") as file:
            file.write(self._row(sample).encode())

    def sync(self) -> None:
        path = self.folder / _SAMPLES
        with trying_to(f"write {path}"), path.open("ab") as file:
            sync_file(file.fileno())

    def data(self) -> Data:
        run = self.load(RUN, Run)
        observed = {
            observation.name: self.load(observation.name, observation.kind)
            for observation in self.experiment.observations
            if self.has(observation.name)
        }
        return Data(run, Samples(self._samples(run.finished)), observed)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _row(self, sample: Sample) -> str:
        timed = {name: sample.get(name) for name in (*_TIMING, *self.experiment.readings)}
        for name, value in timed.items():
            if isinstance(value, float):
                timed[name] = f"{value:.9g}"
        return _line([*asdict(sample.case).values(), sample.repeat, *timed.values()])

    def _samples(self, finished: bool) -> list[Sample]:
        path = self.folder / _SAMPLES
        if not finished and not path.exists():
            return []
        with _reading(path):
            text = path.read_text("utf-8-sig")
            if finished and not text.strip():
                raise ValueError("it is empty")
        if not finished:
            text = text[: text.rfind("\n") + 1]  # A run that was killed may leave half a row.
        samples = []
        rows = csv.DictReader(io.StringIO(text))
        with _reading(path, rows):
            for row in rows:
                if any(row.values()):
                    samples.append(self._parsed(row))
        return samples

    def _parsed(self, row: dict[str, str]) -> Sample:
        case = {name: _cell(kind, row[name]) for name, kind in self._case_types.items()}
        timing = Timing(
            seconds=float(row["seconds"]),
            basis=Basis(row["basis"]),
            backend=row["backend"],
            workers=int(row["workers"]),
            compute=float(row["compute"]),
            wire=float(row["wire"]),
            waiting=float(row["waiting"]),
            flag=row["flag"] or "",
            readings={name: float(row[name]) for name in self.experiment.readings if row[name]},
        )
        if not 0 < timing.seconds < math.inf:
            raise ValueError(f"{timing.seconds} is not a time")
        return Sample(self.experiment.case(**case), int(row["repeat"]), timing)


def _cell(kind: Any, text: str) -> Any:
    return text.lower() == "true" if kind is bool else kind(text)


def _line(cells: list[Any]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
    return line.getvalue()


@contextmanager
def _reading(path: Path, rows: "csv.DictReader[str] | None" = None) -> Iterator[None]:
    try:
        with trying_to(f"read {path}"):
            yield
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        place = f"line {rows.line_num} of {path}" if rows else path
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise CounterchainError(
            f"cannot understand {place}: {cause}",
            f"restore the file as it was written, or move {path.parent} away and run again",
        ) from None

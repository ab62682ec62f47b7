"""Samples to and from the text of samples.csv, which may have been cut, or edited."""

import csv
import io
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, get_type_hints

from .experiment import Experiment
from .samples import Basis, Case, Sample, Timing

_TIMING = ("seconds", "basis", "backend", "workers", "compute", "wire", "waiting", "flag")
_LARGEST = 1e18
_SECONDS = 1e-12, 1e9
_CLOCK_ERROR = 0.1
"""`wire` and `waiting` are differences, which may fall below zero by this share of the whole."""


class BadLine(ValueError):
    """Its arguments are the line's number and what is wrong with it."""


class SampleRows:
    def __init__(self, experiment: Experiment) -> None:
        self._case, self._readings = experiment.case, experiment.readings
        self._case_types = get_type_hints(experiment.case)
        self._columns = [*self._case_types, "repeat", *_TIMING, *self._readings]

    def text(self, samples: Iterable[Sample]) -> str:
        return "".join([_line(self._columns), *map(self.line, samples)])

    def line(self, sample: Sample) -> str:
        timed = (sample.get(name) for name in (*_TIMING, *self._readings))
        cells = (f"{value:.9g}" if isinstance(value, float) else value for value in timed)
        return _line([*asdict(sample.case).values(), sample.repeat, *cells])

    def parse(self, text: str) -> list[Sample]:
        """Raises ValueError if no run could have written this."""
        lines = csv.reader(io.StringIO(text), strict=True)
        rows = (cells for row in lines if any(cells := [cell.strip() for cell in row]))
        samples: dict[tuple[Case, int], Sample] = {}
        try:
            if header := next(rows, []):
                self._check(header)
            for row in rows:
                if len(row) < len(header) or any(row[len(header) :]):
                    raise ValueError(f"it has {len(row)} of {len(header)} columns")
                sample = self._sample(dict(zip(header, row, strict=False)))
                if samples.setdefault((sample.case, sample.repeat), sample) is not sample:
                    raise ValueError("an earlier line has the same case and repeat")
        except (ValueError, csv.Error) as error:
            raise BadLine(lines.line_num, str(error)) from None
        return list(samples.values())

    def _check(self, header: list[str]) -> None:
        missing = [name for name in self._columns if name not in header]
        if missing == self._columns:
            raise ValueError("it should name the columns, with commas between them")
        if missing:
            raise ValueError(f"it lacks the column{'s' * (len(missing) > 1)} {', '.join(missing)}")
        if twice := [name for name in self._columns if header.count(name) > 1]:
            raise ValueError(f"it has the column {twice[0]} twice")

    def _sample(self, row: dict[str, str]) -> Sample:
        def cell(name: str, kind: Any, least: float = 0, most: float = _LARGEST) -> Any:
            try:
                return _value(row[name], kind, least, most)
            except (KeyError, ValueError):
                raise ValueError(f"{name} cannot be {row[name][:40]!r}") from None

        case = {name: cell(name, kind) for name, kind in self._case_types.items()}
        case["processes"] = cell("processes", int, least=1)
        seconds = cell("seconds", float, *_SECONDS)
        timing = Timing(
            seconds=seconds,
            basis=cell("basis", Basis),
            backend=cell("backend", str),
            workers=cell("workers", int),
            compute=cell("compute", float),
            wire=cell("wire", float, -_CLOCK_ERROR * seconds),
            waiting=cell("waiting", float, -_CLOCK_ERROR * seconds),
            flag=cell("flag", str),
            readings={name: cell(name, float, -_LARGEST) for name in self._readings if row[name]},
        )
        return Sample(self._case(**case), cell("repeat", int), timing)


def _value(text: str, kind: Any, least: float, most: float) -> Any:
    value = {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    if "\0" in text or (kind in (int, float) and not least <= value <= most):
        raise ValueError
    return value


def _line(cells: list[Any]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
    return line.getvalue()

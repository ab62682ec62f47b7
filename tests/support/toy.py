"""A toy experiment, to drive the laboratory with."""

from dataclasses import dataclass
from functools import partial

from counterchain.coordinator.runtime.config import ExecutorConfig
from counterchain.experiments.lab import (
    Case,
    Experiment,
    Observation,
    Timing,
    Trial,
    campaign,
)
from counterchain.experiments.lab.results import locked
from counterchain.experiments.lab.store import Store
from counterchain.experiments.profiles import Profile, load_profile

TODAY = load_profile("today")
THREAD = ExecutorConfig(threads=1)
SLOWED = Profile("slowed", "textbook", (0.02,), link=10**9)
HOSTILE = "<script>alert(1)</script>"


@dataclass(frozen=True, kw_only=True)
class Sized(Case):
    mode: str = "toy"
    warm: bool = False


@dataclass(frozen=True)
class Picture:
    pixels: bytes
    rows: list[tuple[int, float]]
    note: str | None


PICTURE = Observation("picture", Picture, lambda _: Picture(b"\0\xff", [(1, 0.5)], HOSTILE))


def toy(name="toy", before=lambda: None, **parts):
    """Two cases of five repeats, whose time is their size."""

    def measure(size):
        before()
        return Timing(seconds=float(size), backend="none", readings={"heat": 2.0 * size})

    def trials(_):
        for size in (1, 2):
            yield Trial(Sized(size_bytes=size), 5, partial(measure, size), warm_up=False)

    parts = {"trials": trials, "case": Sized, "readings": ("heat",), **parts}
    return Experiment(name=name, title=name, summary="", **parts)


def run(folder, *experiments, config=None, profile=TODAY, quick=True, settings=None):
    with locked(folder):
        config = config or THREAD
        return campaign.run_experiments(experiments, folder, config, profile, quick, settings or {})


def stop_after(count):
    calls = iter(range(count))

    def before():
        if next(calls, None) is None:
            raise KeyboardInterrupt

    return before


def repetitions(folder, experiment):
    return [(s.case.size_bytes, s.repeat) for s in Store(folder, experiment).data().samples]


ALL_REPETITIONS = [(size, repeat) for size in (1, 2) for repeat in range(5)]


def on_workers(counts, measure=lambda lab, case, count: lab.time_raw(case, workers=count)):
    def trials(lab):
        for count in counts:
            case = Case(mode="cc", processes=count, size_bytes=48_000)
            yield Trial(case, 4, partial(measure, lab, case, count), count)

    return Experiment(name="toy", title="", summary="", trials=trials)

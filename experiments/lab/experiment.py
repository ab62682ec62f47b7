"""What an experiment is: things to time, things to observe, and what to make of them.

Measuring (`trials`, `observations`) gets a `Lab`. Reporting (`claims`, `exhibits`) gets only the
saved `Data`, so a report can be redrawn anywhere. A whole experiment, once `registry.py` names it:

    @dataclass(frozen=True, kw_only=True)
    class Buffered(Case):                      # Its fields become columns of samples.csv.
        buffer_bytes: int

    def trials(lab: Lab) -> Iterator[Trial]:
        for size in (8000, 64000):
            case = Buffered(mode="ofb", size_bytes=10**6, buffer_bytes=size)
            yield Trial(case, 3 if lab.quick else 10, partial(lab.time_raw, case, threads=1))

    def judge(data: Data) -> Finding:
        small, large = (data.samples.where(buffer_bytes=size) for size in (8000, 64000))
        gain = speedup(small, large)
        return Finding.of(above(gain, 1), f"{gain:.2f} times as fast")

    def plot(data: Data) -> Plot:
        figure, (axes,) = plots.panels(1)      # from ..report import plots
        plots.curve(axes, data.samples.medians("buffer_bytes"), "OFB", scale=1e3)
        return Plot("buffers", "Time by buffer size", "Medians.", data.samples.basis, figure)

    EXPERIMENT = Experiment(
        name="buffers", title="Buffers", paper="Author, “Title”", summary="What it asks.",
        case=Buffered, trials=trials, exhibits=[plot],
        claims=[Claim("Large buffers win", "Table 1", "twice", "The gain is over 1.", judge,
                      evidence="buffers")],
    )
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from .samples import Case, Timing

if TYPE_CHECKING:
    from ...coordinator.hooks import ExecutorConfig
    from ..profiles import Profile
    from .exhibits import Exhibits
    from .findings import Claim, Data
    from .harness import Lab

T = TypeVar("T")


class Trial(NamedTuple):
    """One case, to be timed `repeats` times, shuffled among all the others."""

    case: Case
    repeats: int
    measure: Callable[[], Timing]
    """Runs the job once and checks its output. It is called again if a worker is lost."""
    workers: int = 0
    """How many must be up. A trial that needs more than the cluster has is left out."""
    warm_up: bool = True
    """Whether it first runs untimed. Only jobs that take seconds should do without."""


@dataclass(frozen=True)
class Observation(Generic[T]):
    """Something untimed, found once and saved as `NAME/<name>.json`: counts, traces, an image.

    `kind` is any nesting of dataclasses, named tuples, lists, tuples, dicts with string keys,
    `X | None`, enums, str, int, float, bool and bytes. `Data.observed` gives it back as that type.
    An empty list or dict counts as a damaged file.
    """

    name: str
    kind: type[T]
    observe: "Callable[[Lab], T]"
    workers: int = 0


class Option(NamedTuple):
    """A choice that the user makes with `--set NAME=VALUE`, found in `Lab.options`."""

    name: str
    help: str
    choices: tuple[str, ...]
    """The first is the default."""


@dataclass(frozen=True, kw_only=True)
class Experiment:
    name: str
    title: str
    paper: str = ""
    """Its authors and title, if the experiment reproduces one."""
    summary: str
    """A sentence or two on what it asks."""
    trials: "Callable[[Lab], Iterable[Trial]]"
    """Must give the same cases whenever the conditions are the same, so that a run can resume."""
    case: type[Case] = Case
    """The class of every trial's case."""
    readings: tuple[str, ...] = ()
    """The keys of `Timing.readings`, each of which becomes a column."""
    observations: Sequence[Observation[Any]] = ()
    options: Sequence[Option] = ()
    resolve_profile: "Callable[[Mapping[str, str], Profile, ExecutorConfig], Profile] | None" = None
    """Before any work: refuses options that do not go together, and gives the profile that they
    make of the user's."""
    headline: "Callable[[Data], str] | None" = None
    """What the report opens with, above the first plot: a paragraph a line. May raise `Missing`."""
    claims: "Sequence[Claim]" = ()
    exhibits: "Exhibits" = ()
    """In the report's order. One that raises `Missing` is left out, and the report says why."""

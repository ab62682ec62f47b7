"""The whole examination of a mode, and its verdict."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import NamedTuple

from ....common.errors import CounterchainError
from ....common.modes.base import BLOCK_BYTES, Mode
from ....common.modes.registry import MODES
from ....coordinator import Coordinator
from . import repeats, reuse, table
from .calls import NotTried, Witness
from .forgeries import FAMILIES, Forger
from .properties import FLIPS, measure
from .round_trip import RoundTrips, round_trips
from .subject import Subject
from .table import Cell

_SEED = 2015
_EQUAL, _CHAINS, _UNKEYED, _TAG = "equal blocks", "colliding chains", "unkeyed blocks", "weak tag"


class Attack(NamedTuple):
    name: str
    witness: Witness | None = None
    not_tried: str = ""
    """Why, if it was not."""

    @property
    def fails_the_mode(self) -> bool:
        return self.witness is not None and self.name in (_EQUAL, _CHAINS)


class Row(NamedTuple):
    name: str
    answer: str
    evidence: str
    paper: str


class Examination(NamedTuple):
    mode: Mode
    ciphers: list[str]
    """The round trips run over all of them, and the rest over the first."""
    paper_mode: str
    """Whose column of the paper stands beside ours: the mode's own, or else Counter Chain's."""
    rows: list[Row]
    round_trips: RoundTrips
    attacks: list[Attack]

    @property
    def failures(self) -> list[str]:
        broken = ["round trip"] if self.round_trips.witness else []
        return broken + [attack.name for attack in self.attacks if attack.fails_the_mode]


def examine(mode: Mode) -> Examination:
    """The same mode always gives the same result, whatever it is called."""
    with Coordinator(threads=1) as api:
        subjects = [Subject(api, mode, cipher, Random(_SEED)) for cipher in mode.keys]
        trips = round_trips(subjects)
        attacks = list(_attacks(subjects))
        cells = _cells(subjects[0], {it.name for it in attacks if it.witness})
    column = next((name for name in table.paper_modes() if MODES[name] is mode), "cc")
    rows = [Row(name, *cells[name], paper) for name, paper in table.paper_answers(column).items()]
    return Examination(mode, list(mode.keys), column, rows, trips, attacks)


def _attacks(subjects: list[Subject]) -> Iterator[Attack]:
    subject, *others = subjects
    yield (equal := _attempt(_EQUAL, partial(repeats.equal_blocks, subject)))
    yield (chains := _attempt(_CHAINS, partial(repeats.colliding_chains, subject)))
    for other in others:
        name = f"repeats over {other.cipher.upper()}"
        if equal.witness or chains.witness:
            yield Attack(name, not_tried=f"they show over {subject.cipher.upper()} already")
        else:
            yield _attempt(name, partial(repeats.any_repeat, other))
    yield _attempt("similar blocks", partial(repeats.similar_blocks, subject))
    yield _attempt(_UNKEYED, partial(reuse.unkeyed_blocks, subject))
    yield _attempt("reused IV", partial(reuse.reused_iv, subject))
    forger = Forger(subject)
    for family in FAMILIES:
        yield _attempt(family, partial(forger.attack, family))
    yield _attempt(_TAG, forger.weak_tag)


def _attempt(name: str, attack: Callable[[], Witness | None]) -> Attack:
    try:
        return Attack(name, attack())
    except NotTried as reason:
        return Attack(name, not_tried=str(reason))
    except CounterchainError as error:
        return Attack(name, not_tried=error.message)


def _cells(subject: Subject, succeeded: set[str]) -> dict[str, Cell]:
    """An attack that succeeded overrules a row."""
    try:
        found = measure(subject)
    except CounterchainError:
        return dict.fromkeys(table.paper_answers("cc"), Cell(table.UNKNOWN, "encryption refuses"))
    cells = {criterion.name: criterion.judge(found) for criterion in table.CRITERIA} | {
        "Confidentiality": Cell(table.UNKNOWN, "it needs a proof; no leak was found"),
        "Number of passes": table.passes(found),
        "Nonce": table.nonce(subject),
        "Message size": table.message_size(subject),
    }
    if leak := next((name for name in (_EQUAL, _CHAINS, _UNKEYED) if name in succeeded), None):
        cells["Confidentiality"] = Cell("no", f"see {leak}")
    if found.flips_accepted == 0 and succeeded & {*FAMILIES, _TAG}:
        cells["Authentication"] = Cell("no", f"0 of {FLIPS} pass, but a forgery does")
    if subject.cipher not in BLOCK_BYTES:
        cells["Any block cipher"] = Cell("no", "it has a cipher of its own")
    elif found.flips_accepted is None:
        cells["Any block cipher"] = cells["Authentication"]  # Unknown, for the same reason.
    return cells

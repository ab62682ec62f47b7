"""An examination for a person at a terminal."""

import textwrap
from collections.abc import Iterator

from ....common.platform.console import printable
from ...words import counted
from .calls import Witness
from .examination import Attack, Examination
from .properties import BLOCKS
from .table import UNKNOWN

CAVEAT = "Finding no attack proves nothing: these are a few classic ones, and not a security proof."
_WIDTH, _NAMES = 100, 19
_INDENT = " " * (2 + _NAMES)
_EVIDENCE = {
    "Chain dependency": "a bit changes its own block, and {}",
    "Error propagation": "a wrong bit leaves its block and {}",
    "Authentication": "flipped bits: {}",
    "Parallelism": "on 2 → 8 processors: {}",
}
"""What a figure is of, which the paper's report says in a column of its own."""


def lines(found: Examination) -> Iterator[str]:
    name, cipher = printable(found.mode.name).replace("\n", "\\n"), found.ciphers[0].upper()
    yield from _wrapped(f"Table 1 for {name}, by experiment on {BLOCKS:,} blocks of {cipher}")
    yield from _table(found)
    yield ""
    yield f"Decryption, over {' and '.join(map(str.upper, found.ciphers))}"
    tried, failed, witness = found.round_trips
    if witness:
        yield from _entry("round trip", f"FAILS for {failed:,} of {tried:,} messages.", witness)
    else:
        yield from _entry("round trip", f"all {tried:,} messages come back")
    yield ""
    yield f"Attacks, over {cipher}"
    for attack in found.attacks:
        yield from _entry(attack.name, _outcome(attack), attack.witness)
    yield ""
    yield from _wrapped(f"{name} {_verdict(found)}")
    if found.mode.weakness:
        yield from _wrapped(f"Whatever was found here, {name} {found.mode.weakness}.")
    yield CAVEAT


def _table(found: Examination) -> Iterator[str]:
    rows = [("", "measured", f"paper's {found.paper_mode.upper()}", "evidence")]
    for name, answer, evidence, paper in found.rows:
        if answer != UNKNOWN:
            evidence = _EVIDENCE.get(name, "{}").format(evidence)
        rows.append((name, answer, paper, evidence))
    for name, answer, paper, evidence in rows:
        yield f"  {name:<{_NAMES}}{answer:<14}{paper:<13}{evidence}"


def _outcome(attack: Attack) -> str:
    if attack.witness:
        return "FAILS." if attack.fails_the_mode else "FOUND."
    return f"not tried: {printable(attack.not_tried)}" if attack.not_tried else "none found"


def _entry(name: str, outcome: str, witness: Witness | None = None) -> Iterator[str]:
    text = f"{outcome} {printable(witness.sentence)}" if witness else outcome
    yield from _wrapped(text, f"  {name:<{_NAMES}}", _INDENT)
    for excerpt in witness.excerpts if witness else ():
        yield f"{_INDENT}  {excerpt.data.hex():<32}  {excerpt.label}"


def _verdict(found: Examination) -> str:
    faults = ["decryption does not undo encryption"] * bool(found.round_trips.witness)
    if any(attack.fails_the_mode for attack in found.attacks):
        faults.append("equal plaintext shows within one message")
    if faults:
        return f"fails: {', and '.join(faults)}."
    others = sum(attack.witness is not None for attack in found.attacks)
    despite = f" But {counted(others, 'attack')} succeeded." if others else ""
    return f"passes: it decrypts, and no sign of equal plaintext was found.{despite}"


def _wrapped(text: str, first: str = "", rest: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=first, subsequent_indent=rest)

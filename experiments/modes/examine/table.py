"""The rows of the paper's Table 1: its answers, and the rules that give ours."""

from collections.abc import Callable
from typing import NamedTuple

from ...published import published
from .properties import BLOCKS, FLIPS, Properties
from .subject import Subject


class Cell(NamedTuple):
    answer: str
    evidence: str


class Criterion(NamedTuple):
    name: str
    test: str
    judge: Callable[[Properties], Cell]


UNKNOWN = "unknown"
_NO_CALLS = Cell(UNKNOWN, "no block cipher's calls to count")
_LONG_BYTES = 70_000


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"


def _chain_dependency(found: Properties) -> Cell:
    return Cell(_yes(found.chained > 0), f"{found.chained} more change")


def _error_propagation(found: Properties) -> Cell:
    if found.spread is None:
        return Cell(UNKNOWN, "decryption gives nothing to compare")
    answer = {0: "no", 1: "one block"}.get(found.spread, "many blocks")
    return Cell(answer, f"{found.spread} more damaged")


def _authentication(found: Properties) -> Cell:
    if found.flips_accepted is None:
        return Cell(UNKNOWN, "an intact message does not decrypt")
    return Cell(_yes(not found.flips_accepted), f"{found.flips_accepted} of {FLIPS} pass")


def _parallelism(found: Properties) -> Cell:
    if not (found.on_two and found.on_eight and found.on_two.total):
        return _NO_CALLS
    two, eight = found.on_two.critical_path, found.on_eight.critical_path
    return Cell(_yes(2 * eight < two), f"path {two} → {eight}")


def _any_cipher(found: Properties) -> Cell:
    return Cell(_yes(found.runs_over_des), "AES and DES" if found.runs_over_des else "AES only")


CRITERIA = [
    Criterion(
        "Chain dependency",
        "One bit of plaintext changes later blocks of ciphertext.",
        _chain_dependency,
    ),
    Criterion(
        "Error propagation",
        "The other blocks that one wrong bit of ciphertext damages.",
        _error_propagation,
    ),
    Criterion(
        "Authentication",
        f"Decryption refuses each of {FLIPS} ciphertexts with one random bit flipped.",
        _authentication,
    ),
    Criterion(
        "Parallelism",
        "Eight processors make the critical path less than half as long as two do.",
        _parallelism,
    ),
    Criterion("Any block cipher", "It runs over DES's 64-bit blocks too.", _any_cipher),
]
"""The rows that `Properties` decides."""


def passes(found: Properties) -> Cell:
    if not found.on_two:
        return _NO_CALLS
    calls = found.on_two.total / BLOCKS
    return Cell(_in_words(round(calls)), f"{calls:.3f} cipher calls a block")


def nonce(subject: Subject) -> Cell:
    setup, message = subject.setup(), subject.random.randbytes(4 * subject.block)
    if not setup.iv:
        return Cell("no", "it takes no IV")
    call = subject.encrypt(setup, message)
    other = setup._replace(iv=subject.setup().iv)
    if subject.encrypt(other, message).output == call.output:
        return Cell("no", "it ignores its IV")
    if subject.head and subject.call("decrypt", other, call.output).output == message:
        return Cell("could be", "the IV, which the ciphertext carries")
    return Cell("could be", "the IV changes the ciphertext")


def message_size(subject: Subject) -> Cell:
    if subject.whole_blocks_only:
        return Cell("whole blocks", "it refuses a short last block")
    iv = subject.random.randbytes(max(subject.mode.iv_sizes(subject.cipher)))
    setup = subject.setup()._replace(iv=iv or None)
    if subject.call("encrypt", setup, bytes(_LONG_BYTES)).refusal:
        return Cell("limited", f"{_LONG_BYTES:,} bytes refused with an IV of {len(iv)}")
    return Cell("any", "padded to whole blocks" if subject.pads else "not padded")


def _in_words(passes: int) -> str:
    return {0: "none", 1: "one", 2: "two", 3: "three"}.get(passes, str(passes))


def paper_modes() -> list[str]:
    return list(published("counter-chain")["table1"]["modes"])


def paper_answers(mode: str) -> dict[str, str]:
    """The paper's column for one of `paper_modes`, in its order."""
    column = {
        row: cells[paper_modes().index(mode)]
        for row, cells in published("counter-chain")["table1"].items()
    }
    return {
        "Chain dependency": _yes(column["chain_dependency"]),
        "Error propagation": column["error_propagation"],
        "Authentication": _yes(column["authentication"]),
        "Confidentiality": _yes(column["confidentiality"]),
        "Number of passes": _in_words(column["passes"]),
        "Parallelism": _yes(column["parallel"]),
        "Nonce": column["nonce"].partition(",")[0],
        "Message size": column["message_size"],
        "Any block cipher": _yes(not column["needs_128_bit_block"]),
    }

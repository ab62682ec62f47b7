"""The paper's Table 1 and its worked example, by experiment on the real modes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ....common.errors import CounterchainError
from ...lab import Basis, Case, Claim, Data, Finding, Lab, Observation, Table, untestable
from ...lab.bits import flipped
from .counting import Count, count_blocks
from .security import accepts
from .speed import PAPER

_TABLE = PAPER["table1"]
_MODES: list[str] = _TABLE["modes"]
_BLOCK = 16
_BLOCKS, _MS_PER_BLOCK = 1000, 2
"""The worked example's message, padding included, and its cipher's speed."""
_FLIPS = 100


@dataclass(frozen=True)
class Properties:
    """How one mode behaves on a message of 1,000 blocks."""

    chained: int
    """Later ciphertext blocks that change with one bit of plaintext."""
    spread: int
    """Other plaintext blocks that one wrong bit of ciphertext damages."""
    flips_accepted: int
    runs_over_des: bool
    on_two: Count
    on_eight: Count


def _examine(lab: Lab, mode: str) -> Properties:
    case = Case(mode=mode, processes=2, size_bytes=_BLOCKS * _BLOCK - 1)
    api, options = lab.local(), lab.raw_options(case)
    message = bytes(lab.message(case.size_bytes))
    ciphertext = bytes(api.encrypt_raw(message, **options))
    start = _BLOCK if mode == "cc" else 0  # CC leads with its encrypted counter.
    body = slice(start, start + len(message))

    changed = bytes(api.encrypt_raw(flipped(message, 0), **options))
    damaged = flipped(ciphertext, 8 * (start + 100 * _BLOCK))
    if mode == "ccm":  # It releases nothing that is damaged, so run its counter pass alone.
        width = _BLOCK - 1 - len(options["iv"])
        counter = bytes([width - 1]) + options["iv"] + (1).to_bytes(width)
        garbled = api.decrypt_raw(damaged[body], mode="ctr", key=options["key"], iv=counter)
    else:
        garbled = api.decrypt_raw(damaged, **options)
    bits = lab.random(f"flips in {mode}").sample(range(8 * len(ciphertext)), _FLIPS)
    return Properties(
        chained=_blocks_differing(ciphertext[body], changed[body]) - 1,
        spread=_blocks_differing(message, bytes(garbled)) - 1,
        flips_accepted=sum(accepts(api, flipped(ciphertext, bit), options) for bit in bits),
        runs_over_des=_runs_over_des(lab, options),
        on_two=count_blocks(message, 2, **options),
        on_eight=count_blocks(message, 8, **lab.raw_options(replace(case, processes=8))),
    )


def _blocks_differing(a: bytes, b: bytes) -> int:
    return sum(a[at : at + _BLOCK] != b[at : at + _BLOCK] for at in range(0, len(a), _BLOCK))


def _runs_over_des(lab: Lab, options: dict[str, Any]) -> bool:
    des = {"cipher": "des", "key": options["key"][:8], "iv": options["iv"] and options["iv"][:8]}
    try:
        lab.local().encrypt_raw(b"message", **options | des)
    except CounterchainError:
        return False
    return True


PROPERTIES = Observation(
    "properties", dict[str, Properties], lambda lab: {mode: _examine(lab, mode) for mode in _MODES}
)


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"


class _Row(NamedTuple):
    name: str
    paper: list[str]
    test: str
    answer: Callable[[Properties], str]
    evidence: Callable[[Properties], str]


_ROWS = [
    _Row(
        "Chain dependency",
        [_yes(each) for each in _TABLE["chain_dependency"]],
        "One bit of plaintext changes later blocks of ciphertext.",
        lambda found: _yes(found.chained > 0),
        lambda found: f"{found.chained} more change",
    ),
    _Row(
        "Error propagation",
        _TABLE["error_propagation"],
        "The other blocks that one wrong bit of ciphertext damages.",
        lambda found: {0: "no", 1: "one block"}.get(found.spread, "many blocks"),
        lambda found: f"{found.spread} more damaged",
    ),
    _Row(
        "Authentication",
        [_yes(each) for each in _TABLE["authentication"]],
        f"Decryption refuses each of {_FLIPS} ciphertexts with one random bit flipped.",
        lambda found: _yes(not found.flips_accepted),
        lambda found: f"{found.flips_accepted} of {_FLIPS} pass",
    ),
    _Row(
        "Parallelism",
        [_yes(each) for each in _TABLE["parallel"]],
        "Eight processors make the critical path less than half as long as two do.",
        lambda found: _yes(2 * found.on_eight.critical_path < found.on_two.critical_path),
        lambda found: f"path {found.on_two.critical_path} → {found.on_eight.critical_path}",
    ),
    _Row(
        "Any block cipher",
        [_yes(not each) for each in _TABLE["needs_128_bit_block"]],
        "It runs over DES's 64-bit blocks too.",
        lambda found: _yes(found.runs_over_des),
        lambda found: "AES and DES" if found.runs_over_des else "AES only",
    ),
]


def _summary(answers: list[str]) -> str:
    """A row in brief, as in "yes for CBC, CC"."""
    groups: dict[str, list[str]] = {}
    for mode, answer in zip(_MODES, answers, strict=True):
        groups.setdefault(answer, []).append(mode.upper())
    groups.pop("no", None)
    return "; ".join(f"{answer} for {', '.join(modes)}" for answer, modes in groups.items()) or "no"


def _row_claim(row: _Row) -> Claim:
    def judge(data: Data) -> Finding:
        ours = [row.answer(data.observed(PROPERTIES)[mode]) for mode in _MODES]
        return Finding.of(ours == row.paper, _summary(ours))

    return Claim(
        row.name,
        "Table 1",
        _summary(row.paper),
        f"{row.test} All modes must agree.",
        judge,
        evidence="table-1-by-experiment",
    )


def table_1(data: Data) -> Table:
    found = [data.observed(PROPERTIES)[mode] for mode in _MODES]
    rows = [[row.name, *(f"{row.answer(f)}\n{row.evidence(f)}" for f in found)] for row in _ROWS]
    rows.append(["Cipher calls a block", *(f"{f.on_two.total / _BLOCKS:.3f}" for f in found)])
    marked = frozenset(
        (number, column + 1)
        for number, row in enumerate(_ROWS)
        for column, each in enumerate(found)
        if row.answer(each) != row.paper[column]
    )
    caption = (
        f"Each mode on {_BLOCKS:,} blocks of AES, CC with two processes. Shaded cells contradict "
        "the paper. It counts two passes for CC, but the second covers one block a process. CCM "
        "releases nothing that is damaged, so its error propagation is that of its counter pass."
    )
    header = ["", *map(str.upper, _MODES)]
    return Table("Table 1, by experiment", caption, (Basis.MEASURED,), header, rows, marked)


_EXAMPLE_MS = PAPER["worked_example_ms"] | {"ccm": PAPER["worked_example_ccm_overlapped_ms"]}


def _example_ms(data: Data) -> dict[str, int]:
    found = data.observed(PROPERTIES)
    return {mode: _MS_PER_BLOCK * found[mode].on_two.critical_path for mode in _EXAMPLE_MS}


def _in_ms(times: dict[str, int]) -> str:
    return (
        ", ".join(f"{mode.upper()}\N{NO-BREAK SPACE}{ms:,}" for mode, ms in times.items())
        + "\N{NO-BREAK SPACE}ms"
    )


def _judge_example(data: Data) -> Finding:
    ours = _example_ms(data)
    holds = all(abs(ours[mode] / ms - 1) <= 0.01 for mode, ms in _EXAMPLE_MS.items())
    return Finding.of(holds, _in_ms(ours), (Basis.MODELLED,))


def worked_example(data: Data) -> Table:
    found, rows = data.observed(PROPERTIES), []
    for mode, ms in _example_ms(data).items():
        figures = (
            found[mode].on_two.total,
            found[mode].on_two.critical_path,
            ms,
            _EXAMPLE_MS[mode],
        )
        rows.append([mode.upper(), *(f"{figure:,}" for figure in figures)])
    caption = (
        f"The real code's cipher calls for {_BLOCKS:,} blocks on two processors, at "
        f"{_MS_PER_BLOCK} ms each. The paper leaves out CC's counter and IVs. Our CCM runs its "
        f"passes side by side; one after the other, the paper gives it "
        f"{PAPER['worked_example_ms']['ccm']:,} ms."
    )
    header = ["mode", "cipher calls", "on the critical path", "ours, ms", "the paper, ms"]
    return Table("The worked example", caption, (Basis.MODELLED,), header, rows)


CLAIMS = [
    Claim(
        f"The worked example: {_BLOCKS:,} blocks on two processors",
        "Section 4",
        _in_ms(_EXAMPLE_MS),
        f"Cipher calls on the real code's critical path, at {_MS_PER_BLOCK} ms each, are within "
        "1%. CCM runs its two passes side by side.",
        _judge_example,
        evidence="the-worked-example",
    ),
    *map(_row_claim, _ROWS),
    Claim(
        "Confidentiality, passes, nonce and message size",
        "Table 1",
        "the other four rows",
        "",
        untestable("these are definitions, or need a proof"),
    ),
]

"""The paper's Table 1 and its worked example, by experiment on the real modes."""

from ....common.modes.registry import MODES
from ...lab import Basis, Claim, Data, Finding, Lab, Observation, Table, untestable
from ...modes.examine.counting import Count
from ...modes.examine.properties import BLOCKS, Properties, measure
from ...modes.examine.subject import Subject
from ...modes.examine.table import CRITERIA, Criterion, paper_answers
from .speed import PAPER

_MODES: list[str] = PAPER["table1"]["modes"]
_MS_PER_BLOCK = 2
"""The speed of the worked example's cipher."""


def _measure(lab: Lab) -> dict[str, Properties]:
    return {
        mode: measure(Subject(lab.local(), MODES[mode], "aes", lab.random(f"table 1 for {mode}")))
        for mode in _MODES
    }


PROPERTIES = Observation("properties", dict[str, Properties], _measure)


def _on_two(data: Data, mode: str) -> Count:
    count = data.observed(PROPERTIES)[mode].on_two
    assert count, "the paper's modes all run over a block cipher"
    return count


def _paper(row: Criterion) -> list[str]:
    return [paper_answers(mode)[row.name] for mode in _MODES]


def _summary(answers: list[str]) -> str:
    """A row in brief, as in "yes for CBC, CC"."""
    groups: dict[str, list[str]] = {}
    for mode, answer in zip(_MODES, answers, strict=True):
        groups.setdefault(answer, []).append(mode.upper())
    groups.pop("no", None)
    return "; ".join(f"{answer} for {', '.join(modes)}" for answer, modes in groups.items()) or "no"


def _row_claim(row: Criterion) -> Claim:
    def judge(data: Data) -> Finding:
        ours = [row.judge(data.observed(PROPERTIES)[mode]).answer for mode in _MODES]
        return Finding.of(ours == _paper(row), _summary(ours))

    return Claim(
        row.name,
        "Table 1",
        _summary(_paper(row)),
        f"{row.test} All modes must agree.",
        judge,
        evidence="table-1-by-experiment",
    )


def table_1(data: Data) -> Table:
    found = [data.observed(PROPERTIES)[mode] for mode in _MODES]
    rows = [[row.name, *("\n".join(row.judge(f)) for f in found)] for row in CRITERIA]
    calls = (_on_two(data, mode).total / BLOCKS for mode in _MODES)
    rows.append(["Cipher calls a block", *(f"{each:.3f}" for each in calls)])
    marked = frozenset(
        (number, column + 1)
        for number, row in enumerate(CRITERIA)
        for column, each in enumerate(found)
        if row.judge(each).answer != _paper(row)[column]
    )
    caption = (
        f"Each mode on {BLOCKS:,} blocks of AES, CC with two processes. Shaded cells contradict "
        "the paper. It counts two passes for CC, but the second covers one block a process. CCM "
        "releases nothing that is damaged, so its error propagation is that of its counter pass."
    )
    header = ["", *map(str.upper, _MODES)]
    return Table("Table 1, by experiment", caption, (Basis.MEASURED,), header, rows, marked)


_EXAMPLE_MS = PAPER["worked_example_ms"] | {"ccm": PAPER["worked_example_ccm_overlapped_ms"]}


def _example_ms(data: Data) -> dict[str, int]:
    return {mode: _MS_PER_BLOCK * _on_two(data, mode).critical_path for mode in _EXAMPLE_MS}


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
    rows = []
    for mode, ms in _example_ms(data).items():
        count = _on_two(data, mode)
        figures = count.total, count.critical_path, ms, _EXAMPLE_MS[mode]
        rows.append([mode.upper(), *(f"{figure:,}" for figure in figures)])
    caption = (
        f"The real code's cipher calls for {BLOCKS:,} blocks on two processors, at "
        f"{_MS_PER_BLOCK} ms each. The paper leaves out CC's counter and IVs. Our CCM runs its "
        f"passes side by side; one after the other, the paper gives it "
        f"{PAPER['worked_example_ms']['ccm']:,} ms."
    )
    header = ["mode", "cipher calls", "on the critical path", "ours, ms", "the paper, ms"]
    return Table("The worked example", caption, (Basis.MODELLED,), header, rows)


CLAIMS = [
    Claim(
        f"The worked example: {BLOCKS:,} blocks on two processors",
        "Section 4",
        _in_ms(_EXAMPLE_MS),
        f"Cipher calls on the real code's critical path, at {_MS_PER_BLOCK} ms each, are within "
        "1%. CCM runs its two passes side by side.",
        _judge_example,
        evidence="the-worked-example",
    ),
    *map(_row_claim, CRITERIA),
    Claim(
        "Confidentiality, passes, nonce and message size",
        "Table 1",
        "the other four rows",
        "",
        untestable("these are definitions, or need a proof"),
    ),
]

"""Claims with their findings: counted for a reader, and saved for programs."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..lab import Claim, Data, Experiment, Finding, Table, Verdict
from ..lab.migration import relabelled
from ..words import counted, listed

CLAIMS_FORMAT = 1
_OF_CHECKS = {Verdict.REPRODUCED: "passed", Verdict.NOT_REPRODUCED: "failed"}

Judged = tuple[Claim, Finding]


def word(claim: Claim, finding: Finding) -> str:
    """A claim's verdict. Our own checks pass or fail instead."""
    return _OF_CHECKS.get(finding.verdict, finding.verdict) if claim.own else finding.verdict


def tally(judged: Sequence[Judged]) -> list[str]:
    """As in "3 reproduced", for each verdict that was given."""
    in_order = sorted(judged, key=lambda pair: list(Verdict).index(pair[1].verdict))
    return [f"{count} {name}" for name, count in Counter(word(*it) for it in in_order).items()]


def conclusion(claims: Sequence[Judged]) -> str:
    """As in "of 9 claims, 5 hold, 3 do not and 1 is inconclusive"."""
    counts = Counter(finding.verdict for _, finding in claims)
    held = counts[Verdict.REPRODUCED]
    verbs = {
        Verdict.REPRODUCED: ("holds", "hold"),
        Verdict.NOT_REPRODUCED: ("does not", "do not") if held else ("fails", "fail"),
        Verdict.INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
    }
    parts = [f"{n} {verbs[it][n > 1]}" for it in verbs if (n := counts[it])]
    if not (tested := counts.total() - counts[Verdict.NOT_TESTABLE]):
        return "no claim could be tested"
    return f"of {counted(tested, 'claim')} tested, {listed(parts)}"


def table(judged: Sequence[Judged]) -> Table:
    rows = [
        [it.statement, it.source, it.paper, found.ours, " and ".join(found.basis), word(it, found)]
        for it, found in judged
    ]
    header = ["claim", "source", "expected", "ours", "basis", "verdict"]
    basis = tuple(dict.fromkeys(each for _, found in judged for each in found.basis))
    return Table("Verdicts", "The paper's claims, then our own checks.", basis, header, rows)


def as_json(experiment: Experiment, data: Data, judged: Sequence[Judged]) -> str:
    run = data.run
    saved = {
        "format": CLAIMS_FORMAT,
        "experiment": experiment.name,
        "paper": experiment.paper,
        "run": {
            "format": run.format,
            "started": run.started,
            "finished": run.finished,
            "conditions": str(run.conditions),
            "cpu": run.conditions.machine.cpu,
            "samples": len(data.samples),
            "basis": relabelled(data.samples.basis, run),
        },
        "claims": [_record(claim, found) for claim, found in judged if not claim.own],
        "checks": [_record(claim, found) for claim, found in judged if claim.own],
    }
    return json.dumps(saved, indent=1) + "\n"


def _record(claim: Claim, finding: Finding) -> dict[str, Any]:
    return {
        "statement": claim.statement,
        "source": claim.source,
        "expected": claim.paper,
        "rule": claim.rule,
        "ours": finding.ours,
        "basis": finding.basis,
        "verdict": word(claim, finding),
        "doubt": finding.doubt,
        "evidence": claim.evidence,
        "rests_on": [check.statement for check in claim.rests_on],
    }

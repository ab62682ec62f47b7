"""The results for a program, with every sample."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from ..lab.conditions import Machine
from .rows import PEAK_GOAL, Comparison, Footprint, Row, Skipped

FORMAT = 1


def to_json(machine: Machine, groups: Mapping[str, Sequence[Row]]) -> str:
    rows = [{"group": name, **_fields(row)} for name, rows in groups.items() for row in rows]
    return json.dumps({"format": FORMAT, "machine": asdict(machine), "rows": rows}, indent=2)


def _fields(row: Row) -> dict[str, object]:
    match row:
        case Skipped(work, reason):
            return {"work": work, "skipped": reason}
        case Footprint(work, size, usage):
            judged = {"peak_goal": PEAK_GOAL, "growth": row.growth, "met": row.met}
            return {"work": work, "bytes": size, **usage._asdict(), **judged}
        case Comparison(work, size, peer, pairs, goals, limit):
            return {
                "work": work,
                "bytes": size,
                "peer": peer,
                "ratio": asdict(row.ratio),
                "goals": goals,
                "met": row.met,
                "limit": limit and {**limit._asdict(), "share": row.share},
                "our_seconds": [pair.ours for pair in pairs],
                "peer_seconds": [pair.peer for pair in pairs],
            }

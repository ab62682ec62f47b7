"""The results for a program, with every sample."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from ..lab.conditions import Machine
from .rows import GROWTH_ALLOWED, PEAK_GOAL, Comparison, Footprint, Growth, Row, Skipped

FORMAT = 2


def to_json(machine: Machine, groups: Mapping[str, Sequence[Row]]) -> str:
    rows = [{"group": name, **_fields(row)} for name, rows in groups.items() for row in rows]
    return json.dumps({"format": FORMAT, "machine": asdict(machine), "rows": rows}, indent=2)


def _fields(row: Row) -> dict[str, object]:
    match row:
        case Skipped(work, reason):
            return {"work": work, "skipped": reason}
        case Footprint(work, size, usage):
            judged = {"peak_goal": PEAK_GOAL, "met": row.met}
            return {"work": work, "bytes": size, **usage._asdict(), **judged}
        case Growth(work, costs):
            return {
                "work": work,
                "bytes": list(costs),
                "costs": list(costs.values()),
                "ratio": asdict(row.ratio),
                "allowed": GROWTH_ALLOWED,
                "verdict": row.verdict,
                "met": row.met,
            }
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

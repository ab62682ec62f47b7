"""An examination for a program. docs/mode-test.md gives the shape."""

from typing import Any

from .as_text import CAVEAT
from .calls import Call, Witness
from .examination import Attack, Examination

_SPELLED_OUT = 256
"""The longest input that is given whole, even if it repeats."""


def document(found: Examination) -> dict[str, Any]:
    tried, failed, witness = found.round_trips
    return {
        "mode": found.mode.name,
        "ciphers": found.ciphers,
        "passed": not found.failures,
        "failures": found.failures,
        "paper_mode": found.paper_mode,
        "table": [row._asdict() for row in found.rows],
        "round_trip": {"tried": tried, "failed": failed, "witness": _witness(witness)},
        "attacks": [_attack(attack) for attack in found.attacks],
        "caveat": CAVEAT,
    }


def _attack(attack: Attack) -> dict[str, Any]:
    return {
        "name": attack.name,
        "found": attack.witness is not None,
        "not_tried": attack.not_tried or None,
        "witness": _witness(attack.witness),
    }


def _witness(witness: Witness | None) -> dict[str, Any] | None:
    if witness is None:
        return None
    blocks = [
        {
            "label": it.label,
            "call": witness.calls.index(it.call),
            "side": it.side,
            "offset": it.offset,
            "hex": it.data.hex(),
        }
        for it in witness.excerpts
    ]
    return {"sentence": witness.sentence, "calls": [*map(_call, witness.calls)], "blocks": blocks}


def _call(call: Call) -> dict[str, Any]:
    cipher, key, iv, processes, no_pad = call.setup
    return {
        "direction": call.direction,
        "cipher": cipher,
        "key": key.hex(),
        "iv": iv.hex() if iv else None,
        "processes": processes,
        "no_pad": no_pad,
        "input": _pattern(call.input).hex(),
        "size": len(call.input),
        "refusal": call.refusal or None,
    }


def _pattern(data: bytes) -> bytes:
    """The start of a long input, if the rest only repeats it. Otherwise all of it."""
    periods = range(8, _SPELLED_OUT, 8) if len(data) > _SPELLED_OUT else ()
    return next((data[:size] for size in periods if data.startswith(data[size:])), data)

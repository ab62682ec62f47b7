"""Reading the results of earlier formats."""

from typing import Any

from .conditions import Run
from .samples import Basis


def migrated(run: dict[str, Any]) -> dict[str, Any]:
    """The fields of a run.json in today's shape. Its `format` stays, since the method differed."""
    if run["format"] == 1:
        profile = run["conditions"]["profile"]
        for share in "cpu_share", "des_cpu_share":
            profile[share] = [profile[share]]
    return run


def relabelled(basis: tuple[Basis, ...], run: Run) -> tuple[Basis, ...]:
    """The label for a figure of this run. Version 1 told slowed workers how long to take."""
    if run.format > 1:
        return basis
    return tuple(Basis.SCHEDULED if each is Basis.EMULATED else each for each in basis)

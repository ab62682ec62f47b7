"""Reading the results of earlier formats."""

from typing import Any


def migrated(run: dict[str, Any]) -> dict[str, Any]:
    """The fields of a run.json in today's shape. Its `format` stays, since the method differed."""
    if run["format"] == 1:
        profile = run["conditions"]["profile"]
        for share in "cpu_share", "des_cpu_share":
            profile[share] = [profile[share]]
    return run

"""From one object on S3 to another, on a server that is started here."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from . import seaweed
from .cluster import running_workers
from .memory import lack_of_room
from .pairing import MIN_PAIRS, time_pairs, timed
from .rows import Comparison, Row, Skipped, require_correct
from .workspace import Workspace, run

_WORK = "4 workers, sample"
_BUCKET = f"s3://{seaweed.BUCKET}"
_COPIES = 2 * MIN_PAIRS + 6
"""The server frees no space while it runs."""


def s3(workspace: Workspace) -> Iterator[Row]:
    """`encrypt --shared` from object to object, against a plain copy through this host"""
    if reason := _missing() or lack_of_room(workspace, _COPIES * workspace.size):
        yield Skipped(_WORK, reason)
        return
    with (
        tempfile.TemporaryDirectory(dir=workspace.folder) as folder,
        seaweed.running(Path(folder)) as server,
    ):
        yield from _rows(workspace, server.whole_environment | _rclone_settings(server))


def _rows(workspace: Workspace, environment: Mapping[str, str]) -> Iterator[Row]:
    run_there = partial(run, environment=environment)
    plain, sealed = f"{_BUCKET}/plain", f"{_BUCKET}/sealed"
    remote = f"here:{seaweed.BUCKET}"
    run_there(["rclone", "copyto", workspace.plaintext, f"{remote}/plain"])
    copy = [
        "rclone",
        "copy",
        "--disable=copy",
        "--no-check-dest",
        f"{remote}/plain",
        f"{remote}/to",
    ]
    alone = workspace.counterchain("encrypt", plain, "-o", sealed)
    verify = workspace.counterchain("verify", sealed, "--against", workspace.plaintext)

    with running_workers(workspace, 4, "--share", _BUCKET, environment=environment) as cluster:
        shared = [*alone, "--cluster", cluster, "--shared", _BUCKET, "--check", "sample"]
        run_there(shared)
        checked = subprocess.run(verify, env=environment, capture_output=True)
        require_correct(checked.returncode == 0, _WORK)
        contenders = timed(partial(run_there, shared)), timed(partial(run_there, copy))
        pairs = time_pairs(*contenders, workspace.seconds)
    yield Comparison(_WORK, workspace.size, "rclone", pairs, (0.8,), None)


def _missing() -> str | None:
    if not (find_spec("botocore") and find_spec("fsspec")):
        return "botocore is not installed: it comes with the `s3` extra"
    absent = [program for program in ("weed", "rclone") if not shutil.which(program)]
    return f"{absent[0]} is not installed" if absent else None


def _rclone_settings(server: seaweed.Server) -> dict[str, str]:
    settings = {
        "TYPE": "s3",
        "PROVIDER": "SeaweedFS",
        "ENDPOINT": server.endpoint,
        "ACCESS_KEY_ID": seaweed.WRITER,
        "SECRET_ACCESS_KEY": seaweed.SECRET,
    }
    return {"RCLONE_CONFIG": ""} | {f"RCLONE_CONFIG_HERE_{k}": v for k, v in settings.items()}

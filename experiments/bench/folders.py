"""Whole folders, and changing a file's key, against the shell's ways of doing so."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..words import size_text
from . import age
from .commands import compare, discarding, inputs, writing
from .pairing import Contender, time_pairs
from .rows import Comparison, Row, Skipped, require_correct
from .workspace import Command, Workspace, produces, run, same_contents

FILES, FILE_BYTES = 5000, 20_000

_AGE_LOOP = (
    'mkdir "$2" && cd "$1" && for name in *; do age -r "$0" -o "$2/$name.age" "$name" || exit; done'
    " && sync"
)


def _into_new_folder(command: Command, parent: Path) -> Contender:
    """Outputs stay until the end: ext4 is slow to make files where it has just removed some."""

    def contender() -> float:
        output = Path(tempfile.mkdtemp(dir=parent)) / "output"
        run(["sync"])
        return discarding([*command, output])()

    return contender


def _small_files(workspace: Workspace, folder: Path) -> Row:
    count = min(FILES, max(1, workspace.size // FILE_BYTES))
    work = f"{count:,} files of {size_text(FILE_BYTES)}"
    if not age.version():
        return Skipped(work, age.MISSING)
    (plain := folder / "plain").mkdir()
    for number in range(count):
        (plain / str(number)).write_bytes(os.urandom(FILE_BYTES))
    ours = [*workspace.counterchain("encrypt", "--recursive", plain), "-o"]
    run([*ours, sealed := folder / "sealed"])
    run(workspace.counterchain("decrypt", "--recursive", sealed, "-o", back := folder / "back"))
    require_correct(all(same_contents(it, back / it.name) for it in plain.iterdir()), work)

    run(["age-keygen", "-o", identity := folder / "age.key"])
    recipient = run(["age-keygen", "-y", identity], subprocess.PIPE).decode().strip()
    loop: Command = ["sh", "-c", _AGE_LOOP, recipient, plain]
    pairs = time_pairs(
        _into_new_folder(ours, folder), _into_new_folder(loop, folder), workspace.seconds
    )
    return Comparison(work, count * FILE_BYTES, "age", pairs, (10,), None)


def folders(workspace: Workspace) -> Iterator[Row]:
    """A folder to a new, synced folder, against a shell loop of age and one sync"""
    with tempfile.TemporaryDirectory(dir=workspace.folder) as name:
        yield _small_files(workspace, Path(name).absolute())


def rekey(workspace: Workspace) -> Iterator[Row]:
    """A cached file to a synced one with a new header, against cp then sync"""
    file, output = workspace.folder / "rekeyed", workspace.folder / "output"
    shutil.copyfile(inputs(workspace)["decrypt"], file)
    run(command := workspace.counterchain("rekey", file, "--to-key", workspace.key))
    require_correct(produces(workspace.plaintext, workspace.counterchain("decrypt", file)), "rekey")

    copy = 'cp --reflink=never "$0" "$1" && sync "$1"'
    against = partial(compare, workspace, "rekey", discarding(command))
    yield against("cp", writing(["sh", "-c", copy, file], output), 0.9)
    yield against("cp, mv", discarding(["sh", "-c", f'{copy} && mv "$1" "$0"', file, output]))
    file.unlink()

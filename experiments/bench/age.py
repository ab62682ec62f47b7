"""age as a peer, with an X25519 key."""

import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .workspace import Command, Workspace, run, sync_to_disk

MISSING = "age is not installed"


class Filter(NamedTuple):
    command: Command
    """From standard input to standard output."""
    source: Path

    @property
    def from_file(self) -> Command:
        return [*self.command, self.source]

    @property
    def then_sync(self) -> Command:
        """It takes the output as one more argument."""
        age, source = shlex.join(map(str, self.command)), shlex.quote(str(self.source))
        return ["sh", "-c", f'{age} -o "$0" {source} && sync "$0"']


def version() -> str | None:
    return run(["age", "--version"], subprocess.PIPE).decode().strip() if _installed() else None


@contextmanager
def filters(workspace: Workspace) -> Iterator[dict[str, Filter]]:
    """Its `encrypt` and `decrypt` of the large file, or neither if it is missing."""
    if not _installed():
        yield {}
        return
    identity, sealed = workspace.folder / "age.key", workspace.folder / "sealed.age"
    run(["age-keygen", "-o", identity])
    recipient = run(["age-keygen", "-y", identity], subprocess.PIPE).decode().strip()
    encrypt = Filter(["age", "-r", recipient], workspace.plaintext)
    run([*encrypt.command, "-o", sealed, encrypt.source])
    sync_to_disk(sealed)
    try:
        yield {"encrypt": encrypt, "decrypt": Filter(["age", "-d", "-i", identity], sealed)}
    finally:
        identity.unlink(missing_ok=True)
        sealed.unlink(missing_ok=True)


def _installed() -> bool:
    return bool(shutil.which("age") and shutil.which("age-keygen"))

"""What every group of rows is given: a private folder with a key and a file, and real commands."""

import os
import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.platform.text_files import create_private

Command = Sequence[str | Path]

# pip compiles what it installs, but a checkout is compiled only by running it.
_ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}


@dataclass(frozen=True)
class Workspace:
    folder: Path
    size: int
    """Of the large file."""
    huge: bool
    seconds: float
    """For how long a quick row is repeated."""

    @cached_property
    def key(self) -> Path:
        path = self.folder / "bench.key"
        create_private(path, keys.new_key_file())
        return path

    @cached_property
    def plaintext(self) -> Path:
        """Random bytes, in the page cache but not waiting to be written out of it."""
        path = self.folder / "plaintext"
        with path.open("wb") as file:
            for start in range(0, self.size, 1 << 24):
                file.write(os.urandom(min(1 << 24, self.size - start)))
        sync_to_disk(path)
        return path

    def counterchain(self, *arguments: str | Path) -> Command:
        """The installed command, with the key."""
        return [_program(), *arguments, "--key-file" if arguments[0] == "raw" else "-k", self.key]


def _program() -> str:
    beside_python = shutil.which("counterchain", path=sysconfig.get_path("scripts"))
    return beside_python or "counterchain"


def run(command: Command, stdout: int = subprocess.DEVNULL) -> bytes:
    """Run a command to its end. Its output is discarded unless `stdout` is a pipe."""
    process = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE, env=_ENVIRONMENT
    )
    if process.returncode:
        raise CounterchainError(
            f"{Path(command[0]).name} failed: {process.stderr.decode(errors='replace').strip()}",
            "fix that, or name only the other groups",
        )
    return process.stdout


def sync_to_disk(path: Path) -> None:
    """Write a file out now, or the system would do so in the middle of some later run."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def same_contents(a: Path, b: Path) -> bool:
    with a.open("rb") as first, b.open("rb") as second:
        while chunk := first.read(1 << 18):
            if chunk != second.read(len(chunk)):
                return False
        return not second.read(1)

"""What every group of rows is given: a private folder with a key and a file, and real commands."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.platform.text_files import create_private

Command = Sequence[str | Path]

# pip compiles what it installs, but a checkout is compiled only by running it.
_COMPILING = {"PYTHONDONTWRITEBYTECODE": ""}
_ENVIRONMENT = os.environ | _COMPILING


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
        return [
            _installed_command(),
            *arguments,
            "--key-file" if arguments[0] == "raw" else "-k",
            self.key,
        ]


def _installed_command() -> str:
    beside_python = shutil.which("counterchain", path=sysconfig.get_path("scripts"))
    return beside_python or "counterchain"


def run(
    command: Command, stdout: int = subprocess.DEVNULL, environment: Mapping[str, str] | None = None
) -> bytes:
    """Run a command to its end. Its output is discarded unless `stdout` is a pipe."""
    process = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        env={**environment, **_COMPILING} if environment else _ENVIRONMENT,
    )
    if process.returncode:
        raise CounterchainError(
            f"{Path(command[0]).name} failed: {process.stderr.decode(errors='replace').strip()}",
            "fix that, or name only the other groups",
        )
    return process.stdout


def pipeline(*stages: Command) -> Command:
    """One command, which fails if any stage does."""
    line = " | ".join(shlex.join(map(str, stage)) for stage in stages)
    return ["bash", "-o", "pipefail", "-c", line]


def produces(expected: Path, *stages: Command) -> bool:
    """Whether a pipeline succeeds, with that file's contents as its output."""
    command = pipeline(*stages, ["cmp", "-s", "-", expected])
    return subprocess.run(command, stdin=subprocess.DEVNULL, env=_ENVIRONMENT).returncode == 0


def program(module: str, *arguments: str) -> subprocess.Popen[str]:
    """A program of this package. It ends with its input, and leaves Ctrl-C to us."""
    command = [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, process_group=0)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        holders = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [holder.getsockname()[1] for holder in holders]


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

"""Trees of files to make and compare, and the command in this process."""

import os
import stat
from pathlib import Path

from click.testing import CliRunner
from counterchain.coordinator.cli import main

AS_A_USER = ["setpriv", "--bounding-set=-all"] if os.name == "posix" and os.geteuid() == 0 else []
"""Before a command, so that permissions bind it."""


def make(top, entries):
    """Bytes make a file, text a link, and None a folder."""
    for name, content in entries.items():
        (path := Path(top, name)).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.mkdir()
        elif isinstance(content, str):
            path.symlink_to(content)
        else:
            path.write_bytes(content)
    return Path(top)


def contents(top):
    """As `make` takes them."""

    def content(path):
        if path.is_symlink():
            return os.readlink(path)
        return path.read_bytes() if path.is_file() else None

    return {str(path.relative_to(top)): content(path) for path in Path(top).rglob("*")}


def modes_and_times(top):
    found = {str(it.relative_to(top)): it.lstat() for it in [Path(top), *Path(top).rglob("*")]}
    return {name: (stat.filemode(it.st_mode), it.st_mtime_ns) for name, it in found.items()}


def said(line, *more, status=0):
    """Run a command in this process, insist on its status, and return its messages."""
    result = CliRunner().invoke(main, [*line.split(), *map(str, more)], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stderr

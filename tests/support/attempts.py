"""One run of a writing command in a folder of its own, and the rule for what it may leave."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from .commands import command
from .first_release import ROOT
from .hosts import Hosts
from .writers import OLD, holds, make_inputs

ROUNDS = int(os.environ.get("TEST_ROUNDS", "1"))
"""Multiplies the number of random moments and of sampled calls. Above 1, most commands have
every call failed."""
OUR_CODE = re.compile(rf'"{re.escape(str(ROOT))}/(?!\.venv)')
"""A path of the package, as a traceback or strace quotes it."""


class Workplace(NamedTuple):
    """A folder of inputs, which a cluster shares. Attempts are made inside it."""

    root: Path
    hosts: Hosts


@contextmanager
def workplace(root):
    (root / "inputs").mkdir()
    make_inputs(root / "inputs")
    with Hosts(root, 2, "--share", root) as hosts:
        yield Workplace(root, hosts)


class Attempt:
    """Entering the block lays out the command's files, and leaving it removes them."""

    def __init__(self, writer, root):
        self.writer, self._root = writer, root
        self.process = self.producer = None

    def __enter__(self):
        with ExitStack() as self._stack:
            self.folder = self._new_folder(self._root)
            self.logs, self._temporary = self._new_folder(), self._new_folder()
            self.places = [str(self.folder)]
            """How strace shows the command's own files."""
            for path in (self._root / "inputs").iterdir():
                if path.stem in self.writer.line.split():
                    shutil.copy(path, self.folder)
            if self.writer.replaces:
                (self.folder / "out").write_bytes(OLD)
            self._before = {path.name: path.read_bytes() for path in self.folder.iterdir()}
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start(self, *wrapper):
        """Start the command, and whatever feeds it, as one process group."""
        feeding, _, line = self.writer.line.rpartition("|")
        line, _, redirected = line.partition(">")
        self.group, source, sink = 0, subprocess.DEVNULL, subprocess.DEVNULL
        with ExitStack() as handed_over:
            if feeding:
                self.producer = self._spawn(feeding.split(), subprocess.PIPE, subprocess.PIPE)
                source = handed_over.enter_context(self.producer.stdout)
                self.places.append(f"pipe:[{os.fstat(source.fileno()).st_ino}]")
            if redirected:
                sink = handed_over.enter_context((self.folder / redirected.strip()).open("wb"))
            self.process = self._spawn([*wrapper, *command(*line.split())], source, sink)

    def wait(self):
        self.said = self.process.communicate(timeout=60)[1].decode()
        self.status = self.process.returncode

    def states(self, folder=None):
        """Each output as "old", "midway", "new" or "damaged", here or in a copy of the folder."""
        return {name: self._state(name, folder or self.folder) for name in self.writer.outputs}

    def faults(self):
        """Status 0 needs right bytes, and any other the old output. Neither may leave debris."""
        faults = []
        for name, state in self.states().items():
            if self.status == 0:
                allowed = state == "new"
            else:
                allowed = state == "old" or self._is_midway(name, self.folder)
            if not allowed:
                faults.append(f"status {self.status}, but {name} is {state}")
        for name in self._before.keys() - self.writer.outputs.keys():
            if not self._is_old(name, self.folder):
                faults.append(f"the input {name} changed")
        return faults

    def debris(self):
        expected = {self.folder / name for name in [*self._before, *self.writer.outputs]}
        expected |= {folder for path in expected for folder in path.parents}
        found = {*self.folder.rglob("*"), *self._temporary.iterdir()}
        return [f"{path.name} was left behind" for path in found - expected]

    def _state(self, name, folder):
        if holds(self.writer.outputs[name].whole, folder / name):
            return "new"
        if self._is_old(name, folder):
            return "old"
        return "midway" if self._is_midway(name, folder) else "damaged"

    def _is_old(self, name, folder):
        path = folder / name
        return (path.read_bytes() if path.exists() else None) == self._before.get(name)

    def _is_midway(self, name, folder):
        return holds(self.writer.outputs[name].midway, folder / name)

    def _new_folder(self, parent=None):
        return Path(self._stack.enter_context(tempfile.TemporaryDirectory(dir=parent)))

    def _spawn(self, words, source, sink):
        process = subprocess.Popen(
            ["env", "--default-signal", *words],  # A shell's background jobs ignore SIGINT.
            stdin=source,
            stdout=sink,
            stderr=subprocess.PIPE,
            cwd=self.folder,
            env=os.environ | {"TMPDIR": str(self._temporary)},
            process_group=self.group,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        self.group = self.group or process.pid
        return process

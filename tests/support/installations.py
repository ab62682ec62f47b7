"""A release of counterchain as its users have it: two commands, and a Python that imports it."""

import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .first_release import isolated_environment

PROGRAMS = Path(__file__).with_name("programs")
"""Scripts that any release can run, and whose answers can therefore be compared."""


@dataclass(frozen=True)
class Installation:
    scripts: Path

    @property
    def python(self):
        """Isolated, so that neither the working folder nor PYTHONPATH can supply the code."""
        return [self.scripts / "python", "-I"]

    def run(self, *arguments, input=b""):
        """Run counterchain, and insist that it succeeds."""
        return _succeed([self.scripts / "counterchain", *arguments], input)

    def ask(self, *arguments):
        """Run Python, and return the JSON that it prints. A lost worker is an error."""
        return json.loads(_succeed([*self.python, "-Werror::RuntimeWarning", *arguments]).stdout)

    @contextmanager
    def worker(self, *options):
        command = list(map(str, [self.scripts / "counterchain-worker", *options]))
        environment = isolated_environment()
        with subprocess.Popen(command, stderr=subprocess.PIPE, env=environment) as process:
            try:
                greeting = process.stderr.readline()
                assert greeting.startswith(b"counterchain-worker"), greeting
                yield
            finally:
                process.kill()


def _succeed(command, input=b""):
    command = list(map(str, command))
    result = subprocess.run(command, input=input, capture_output=True, env=isolated_environment())
    assert result.returncode == 0, f"{' '.join(command)}\n{result.stderr.decode()}"
    return result

"""The installed commands, run as a user would."""

import subprocess
import sys
import time
from pathlib import Path

SCRIPTS = Path(sys.executable).parent


def command(*arguments):
    return [str(SCRIPTS / "counterchain"), *map(str, arguments)]


def run(*arguments, input=b"", **options):
    """Run counterchain, and insist that it succeeds."""
    result = subprocess.run(command(*arguments), input=input, capture_output=True, **options)
    assert result.returncode == 0, result.stderr.decode()
    return result


def fail(*arguments, input=b"", **options):
    """Run counterchain, insist that it fails tidily, and return what it said."""
    result = subprocess.run(command(*arguments), input=input, capture_output=True, **options)
    said = result.stderr.decode()
    assert result.returncode != 0
    assert result.stdout == b""
    assert "Traceback" not in said, said
    return said


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value

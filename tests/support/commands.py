"""The installed commands, run as a user would."""

import subprocess
import sys
import sysconfig
import time
from pathlib import Path

SCRIPTS = Path(sysconfig.get_path("scripts"))
PATIENT = [sys.executable, "-P", Path(__file__).with_name("patience.py")]


def command(*arguments, patient=False):
    program = PATIENT if patient else [SCRIPTS / "counterchain"]
    return list(map(str, [*program, *arguments]))


def run(*arguments, input=b"", patient=False, **options):
    """Run counterchain, and insist that it succeeds."""
    arguments = command(*arguments, patient=patient)
    result = subprocess.run(arguments, input=input, capture_output=True, **options)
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

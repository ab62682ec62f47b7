"""Calls to the functions of `agent.py` on a host, through the system's `ssh`."""

import json
import re
import shlex
import shutil
import subprocess
from functools import cache
from importlib import resources
from typing import Any

from ...common.errors import CounterchainError
from ...common.platform.limits import short_of_threads

TIMEOUT_SECONDS = 600
# Hosts are handled at once, so none may prompt. The user's own configuration decides the rest.
_OPTIONS = ["-T", "-oBatchMode=yes", "-oConnectTimeout=10", "-oServerAliveInterval=10"]
# Settings for a person's own logins, which would keep a command from running or from being fed.
# An older ssh refuses the ones that it lacks, so each is reset only if `ssh -G` shows it.
_RESETS = {
    "ExitOnForwardFailure": "no",
    "ForkAfterAuthentication": "no",
    "RemoteCommand": "none",
    "SessionType": "default",
    "StdinNull": "no",
}

_NO_PYTHON = 90
_PYTHONS = " ".join(["python3", *(f"python3.{minor}" for minor in range(11, 20))])
# One line with no single quotes, so that any login shell hands it to sh unchanged. The program and
# its arguments follow on standard input, which keeps the worker's key out of the process list.
_BOOTSTRAP = (
    f"for python in {_PYTHONS}; do"
    ' $python -c "import sys; sys.exit(sys.version_info < (3, 11))" 2>/dev/null &&'
    ' exec $python -I -c "import json, sys; exec(json.loads(sys.stdin.buffer.readline()))";'
    f" done; python3 -V 2>/dev/null; exit {_NO_PYTHON}"
)

_HINTS = {
    "Host key verification failed": "run `ssh {0}` once, and check its host key",
    "Permission denied": "`ssh {0}` must work without a prompt: try `ssh-copy-id {0}` or `ssh-add`",
    "Could not resolve": "check the name in the cluster file",
}


def call(destination: str, action: str, payload: bytes = b"", **arguments: object) -> Any:
    """Run one of the agent's functions on a host, with `payload` on its standard input."""
    program = resources.files(__package__).joinpath("agent.py").read_text(encoding="utf-8")
    program += f"\nanswer({action}, json.loads({json.dumps(arguments)!r}))"
    process = _ssh(
        [*_OPTIONS, *_resets(destination), "--", destination, f"sh -c '{_BOOTSTRAP}'"],
        f"{json.dumps(program)}\n".encode() + payload,
    )
    if not (line := re.search(rb"^counterchain-agent (.*)", process.stdout, re.MULTILINE)):
        raise _explain(destination, process)
    reply = json.loads(line[1])
    if "error" in reply:
        raise CounterchainError(*reply["error"])
    return reply["result"]


def real_host_name(destination: str) -> str | None:
    """The name behind an alias in the user's ssh configuration. Nothing connects to it."""
    return _settings(destination).get("hostname") if shutil.which("ssh") else None


@cache
def _resets(destination: str) -> list[str]:
    settings = _settings(destination)
    return [f"-o{name}={value}" for name, value in _RESETS.items() if name.lower() in settings]


def _settings(destination: str) -> dict[str, str]:
    printed = _ssh(["-G", "--", destination], b"").stdout.decode(errors="replace")
    return dict(re.findall(r"^(\w+) (\S+)", printed, re.MULTILINE))


def _ssh(arguments: list[str], stdin: bytes) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["ssh", *arguments], input=stdin, capture_output=True, timeout=TIMEOUT_SECONDS
        )
    except FileNotFoundError:
        raise CounterchainError("ssh is not installed here", "install OpenSSH's client") from None
    except BlockingIOError:
        raise short_of_threads("ssh") from None
    except subprocess.TimeoutExpired:
        raise CounterchainError(
            f"the host did not finish within {TIMEOUT_SECONDS} s", "check its load and its disk"
        ) from None


def _explain(destination: str, process: subprocess.CompletedProcess[bytes]) -> CounterchainError:
    if process.returncode == _NO_PYTHON:
        found = re.search(rb"^Python [\d.]+", process.stdout, re.MULTILINE)
        return CounterchainError(
            f"the host has {found[0].decode() if found else 'no python3'},"
            " but a worker needs Python 3.11 or later",
            "install one there, on the PATH that ssh commands get",
        )
    errors = process.stderr.decode(errors="replace").strip().splitlines()
    cause = errors[-1] if errors else f"ssh ended with status {process.returncode}"
    hint = next(
        (hint for symptom, hint in _HINTS.items() if symptom in cause),
        "check that the host is on, and that `ssh {0}` works",
    )
    return CounterchainError(cause, hint.format(shlex.quote(destination)))

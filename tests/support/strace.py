"""Watch a command's system calls, and make a chosen one fail or stop the command."""

import os
import re
import subprocess
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

_CALL = re.compile(r"(\w+)\((.*)\) += (.*)")
_WORKING_FOLDER = re.compile(r"AT_FDCWD<[^>]*>")


class Call(NamedTuple):
    name: str
    arguments: str
    result: str
    number: int
    """Among its thread's calls of this name, from 1. That is how strace counts."""
    in_main_thread: bool

    def __str__(self):
        return f"{self.name}({self.arguments}) = {self.result}"

    @property
    def injected(self):
        return self.result.endswith("(INJECTED)")

    @property
    def descriptor(self):
        """What its first descriptor is open on."""
        return "".join(re.findall(r"^\d+<([^>]*)>", self.arguments))

    def touches(self, places):
        """Whether it names a relative path, or a path or descriptor within one of `places`."""
        paths = re.findall(r'"([^"]*)"', self.arguments)
        relative = any(path and not path.startswith("/") for path in paths)
        return relative or any(place in self.arguments for place in places)


def strace(logs, calls, inject=None, threads=True):
    """What to put before a command. It stays our child, and what it runs is not traced."""
    following = ["-ff", "--detach-on=execve"] if threads else []
    return ["strace", "-DD", "-qq", *following, *_options(logs, calls, inject)]


@contextmanager
def attached(processes, logs, calls, inject=None):
    """Trace processes that are running, for the length of the block."""
    targets = [f"--attach={process.pid}" for process in processes]
    words = ["strace", "-ff", *targets, *_options(logs, calls, inject)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as tracer:
        try:
            for _ in targets:
                assert " attached" in (said := tracer.stderr.readline()), said
            yield
        finally:
            tracer.terminate()
            tracer.communicate()


def _options(logs, calls, inject):
    injecting = [f"--inject={inject}"] if inject else []
    return ["-y", "-s0", f"--trace={calls}", *injecting, "-o", logs / "calls"]


def read_calls(logs, pid):
    """The calls so far, thread by thread, beginning with the main one of process `pid`."""
    calls, main_logs = [], {logs / "calls", logs / f"calls.{pid}"}
    for log in sorted(logs.iterdir(), key=lambda log: (log not in main_logs, log)):
        counts, main = Counter(), log in main_logs
        for name, arguments, result in _CALL.findall(_WORKING_FOLDER.sub("CWD", log.read_text())):
            counts[name] += 1
            calls.append(Call(name, arguments, result, counts[name], main))
    return calls


def stops(process):
    """Wait until a process stops or ends, and tell whether it stopped. It is not reaped."""
    event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    return event.si_code == os.CLD_STOPPED

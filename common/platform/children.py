"""Child processes that leave Ctrl-C to their parent. `parent.py` is their side."""

import os
import subprocess
import sys
from collections.abc import Sequence

Process = subprocess.Popen[bytes]

if sys.platform == "win32":
    import _winapi
    import msvcrt

    def start(command: Sequence[str], environment: dict[str, str]) -> Process:
        """A virtual environment's python.exe only launches the real one, so this goes round it."""
        return subprocess.Popen(
            [getattr(sys, "_base_executable", command[0]), *command[1:]],
            env=environment | {"__PYVENV_LAUNCHER__": command[0]},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
        )

    def output_so_far(process: Process) -> bytes:
        assert process.stdout
        try:
            waiting = _winapi.PeekNamedPipe(msvcrt.get_osfhandle(process.stdout.fileno()))[0]
        except BrokenPipeError:
            return b""
        return os.read(process.stdout.fileno(), int(waiting)) if waiting else b""

else:

    def start(command: Sequence[str], environment: dict[str, str]) -> Process:
        """Run a command of this Python's. Its standard input stays open until this process ends."""
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, process_group=0)

    def output_so_far(process: Process) -> bytes:
        """It never waits, since even after the child's exit a fork may hold the far end."""
        assert process.stdout
        os.set_blocking(process.stdout.fileno(), False)
        return process.stdout.read() or b""

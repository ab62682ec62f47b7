"""For a process that `children.start` began: leaving signals to its parent, and ending with it."""

import sys

if sys.platform == "win32":
    import _winapi
    import msvcrt
    import signal
    import time

    def leave_signals_to_parent() -> None:
        """Unlike Ctrl-C, Ctrl-Break reaches every process group of the console."""
        signal.signal(signal.SIGBREAK, signal.SIG_IGN)

    def has_ended(parent: int, seconds: float = 0.0) -> bool:
        """A blocked read of standard input would hang any thread that loads a DLL."""
        time.sleep(seconds)
        try:
            _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))
        except OSError:
            return True
        return False

else:
    import os
    import select

    def leave_signals_to_parent() -> None:
        """A terminal sends none to another process group."""

    def has_ended(parent: int, seconds: float = 0.0) -> bool:
        """Standard input ends with the parent, even by kill -9, unless a fork of it lives on."""
        return os.getppid() != parent or bool(select.select([0], [], [], seconds)[0])

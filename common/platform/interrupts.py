"""How a request to stop reaches the main thread, and ends the system call that it waits in."""

import sys

if sys.platform == "win32":
    from .windows.interrupts import *  # noqa: F403
else:
    from .posix.interrupts import *  # noqa: F403

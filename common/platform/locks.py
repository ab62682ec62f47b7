"""Locks that bind only those who ask for them, and end with their process."""

import sys

if sys.platform == "win32":
    from .windows.locks import *  # noqa: F403
else:
    from .posix.locks import *  # noqa: F403

"""Gives a finished output the permissions that writing to its name would have given it."""

import sys

if sys.platform == "win32":
    from .windows.permissions import *  # noqa: F403
else:
    from .posix.permissions import *  # noqa: F403

"""The user's terminal, for typing a secret, wherever the standard streams lead."""

import sys

if sys.platform == "win32":
    from .windows.keyboard import *  # noqa: F403
else:
    from .posix.keyboard import *  # noqa: F403

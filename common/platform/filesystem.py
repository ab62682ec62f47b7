"""Opening, reading, writing and naming files. `at` is the descriptor of the folder of a name."""

import sys

if sys.platform == "win32":
    from .windows.filesystem import *  # noqa: F403
else:
    from .posix.filesystem import *  # noqa: F403

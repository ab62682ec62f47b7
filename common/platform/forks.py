"""Forks of this process, on the systems that have them."""

import os
import sys
from collections.abc import Callable


def after_fork(in_child: Callable[[], object]) -> None:
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=in_child)

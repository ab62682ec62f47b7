"""A stream can be read only once: the key would take all of it, and leave the data empty."""

import os
import re
import stat
from collections.abc import Mapping
from itertools import combinations

from ..errors import CounterchainError
from .base import Storage
from .files import File


def refuse_shared_stream(inputs: Mapping[str, Storage]) -> None:
    """`inputs` are by role, such as "key". A terminal or a named file can serve twice."""
    for (role, one), (other_role, other) in combinations(inputs.items(), 2):
        if not ((ours := one.stat()) and (theirs := other.stat())):
            continue
        redirected = stat.S_ISREG(ours.st_mode) and _is_stdin(one) and _is_stdin(other)
        if (one.is_pipe or redirected) and os.path.samestat(ours, theirs):
            place = "standard input" if _is_stdin(one) or _is_stdin(other) else one.label
            raise CounterchainError(
                f"the {role} and the {other_role} would both be read from {place}",
                "name a file for one of them",
            )


def _is_stdin(storage: Storage) -> bool:
    if not isinstance(storage, File):
        return False
    if isinstance(path := storage.location, int):
        return path == 0
    return bool(re.fullmatch(r"/dev/stdin|/(dev|proc/[^/]+)/fd/0", os.path.abspath(path)))

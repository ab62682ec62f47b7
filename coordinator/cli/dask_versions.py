"""Dask's warning that a cluster has other versions, in one line in place of its table."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...common.platform.console import say


@contextmanager
def mismatch_as_note() -> Iterator[None]:
    """It is no cause for alarm: a worker that cannot do our tasks is left out, with a warning."""

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if category.__name__ != "VersionMismatchWarning":
            return show_usual(message, category, *place, **more)
        packages = ", ".join(re.findall(r"^\| (\S+)", str(message), re.MULTILINE)[1:])
        return say("note", f"the Dask cluster and this machine differ in the version of {packages}")

    with warnings.catch_warnings():
        show_usual, warnings.showwarning = warnings.showwarning, show
        yield

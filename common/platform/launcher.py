"""Running a module in a new Python, with the very packages that this process has imported.

They may have been found through an edited `sys.path`. Handing on all of that would also hand on the
current folder, where any stray file could pass for a module. This file is the new Python's script,
so it imports nothing but the standard library.
"""

import json
import os
import runpy
import sys
from collections.abc import Iterable
from importlib import util
from importlib.machinery import ModuleSpec

_ORIGINS = "COUNTERCHAIN_ORIGINS"


def command(module: str) -> list[str]:
    """Like `python -m module`. It needs `environment`."""
    return [sys.executable, "-P", __file__, module]


def environment(packages: Iterable[str]) -> dict[str, str]:
    specs = filter(None, map(util.find_spec, packages))
    origins = {spec.name: spec.origin for spec in specs if spec.has_location}
    # After a change of folder, a relative entry means what it never did here.
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    path = [it for it in entries if os.path.isabs(it) or (it and os.path.abspath(it) in sys.path)]
    return os.environ | {_ORIGINS: json.dumps(origins), "PYTHONPATH": os.pathsep.join(path)}


class _Finder:
    def __init__(self, origins: dict[str, str]) -> None:
        self._origins = origins

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        origin = self._origins.get(name)
        return util.spec_from_file_location(name, origin) if origin else None


if __name__ == "__main__":
    sys.meta_path.insert(0, _Finder(json.loads(os.environ[_ORIGINS])))
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)

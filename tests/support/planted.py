"""Workers with planted faults."""

import sys
from pathlib import Path

from .hosts import Hosts

_PROGRAM = Path(__file__).parent / "programs/planted_worker.py"


class PlantedHosts(Hosts):
    def __init__(self, folder, *faults):
        super().__init__(folder, len(faults), "--threads=1")
        self._faults = faults

    def program(self, index):
        return [sys.executable, _PROGRAM, self._faults[index]]

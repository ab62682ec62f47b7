"""Workers with planted faults. As a script, it makes the quadratic run of docs/findings.md:

PYTHONPATH=tests python -m support.planted results
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .commands import SCRIPTS
from .hosts import Hosts

_PROGRAM = Path(__file__).parent / "programs/planted_worker.py"


class PlantedHosts(Hosts):
    def __init__(self, folder, *faults):
        super().__init__(folder, len(faults), "--threads=1")
        self._faults = faults

    def program(self, index):
        return [sys.executable, _PROGRAM, self._faults[index]]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as keys, PlantedHosts(keys, *["quadratic"] * 8) as hosts:
        sweep = "experiment sweep --mode cbc,cc --size 800kB --processes 2,4,8 --repeats 7"
        places = ["--profile=paper", "--cluster", hosts.cluster_file, "--out", sys.argv[1]]
        subprocess.run(
            [SCRIPTS / "counterchain", *sweep.split(), *places],
            env=os.environ | {"COUNTERCHAIN_LINK": "emulated"},
            check=True,
        )

"""The machines that the host stands in for, each as a command that runs its Python."""

import json
import pickle
import subprocess
from pathlib import Path

from counterchain.common import _native

HERE = Path(__file__).parent
ROOT = HERE.parents[1]

NATIVE = [HERE / "x86.sh"]
ARM = [HERE / "arm.sh"]
WINDOWS = [HERE / "wine.sh"]
NO_AESNI = ["env", "QEMU_CPU=Nehalem", *NATIVE]
AVX512 = NATIVE if "vaes512" in _native.backends() else [HERE / "bochs.sh", "corei7_icelake_u"]
SKYLAKE = [HERE / "bochs.sh", "corei7_skylake_x"]


def run(machine, *arguments, **options):
    """Its output. Wine leaves servers behind for a moment, which hold the pipes until they end."""
    result = subprocess.run(
        [*machine, *arguments], stdin=subprocess.DEVNULL, capture_output=True, **options
    )
    said = (result.stdout[-20_000:] + result.stderr).decode(errors="replace")
    assert result.returncode == 0, said
    return result.stdout


def ask(machine, calls, folder):
    """What guest.py returns there for each function, with its arguments and its options."""
    (folder / "questions").write_bytes(pickle.dumps(calls))
    return json.loads(run(machine, HERE / "guest.py", folder / "questions"))

"""Builds the first release from this repository's history, once, into a virtualenv under build/.

Run as a script, it does so ahead of the tests. It needs only the standard library.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

COMMIT = "7e0319cff81829042256308c0a9e9afdfbdfdddb"
ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / "build" / "first-release"
VENV = CACHE / "venv"

_HISTORY = "a shallow clone needs `git fetch --unshallow`, and a copy without .git cannot do this"
_TOOLS = "it needs what `make test` needs: Python's venv, Rust, and a package index"


class BuildError(Exception):
    pass


def isolated_environment():
    """Ours, less whatever could lead another Python to the checkout's code."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def git(*arguments):
    return _step(["git", "-C", ROOT, *arguments], _HISTORY)


def released_text(path):
    return git("show", f"{COMMIT}:{path}").decode()


def build():
    """Return the folder of the release's commands. A second caller waits for the first."""
    git("cat-file", "-t", COMMIT)
    # A virtualenv cannot be moved, and belongs to one interpreter.
    stamp, recipe = CACHE / "complete", f"{COMMIT}\n{VENV}\n{sys.base_prefix}\n{sys.version}\n"
    CACHE.parent.mkdir(exist_ok=True)
    with CACHE.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (stamp.exists() and stamp.read_text() == recipe):
            stamp.unlink(missing_ok=True)
            _install()
            stamp.write_text(recipe)
    return VENV / "bin"


def _install():
    if CACHE.exists():
        shutil.rmtree(CACHE)
    source = CACHE / "source"
    source.mkdir(parents=True)
    _step(["tar", "x", "-C", source], _TOOLS, input=git("archive", COMMIT))
    _step([sys.executable, "-m", "venv", VENV], _TOOLS)
    install = [VENV / "bin" / "pip", "install", "--no-compile", "-c", "constraints.txt", ".[dask]"]
    # In a target folder shared with the checkout, Cargo could take newer kernels for these.
    _step(install, _TOOLS, cwd=source, CARGO_TARGET_DIR=str(source / "target"))
    shutil.rmtree(source)


def _step(command, hint, input=b"", cwd=None, **variables):
    command, environment = list(map(str, command)), isolated_environment() | variables
    try:
        result = subprocess.run(command, input=input, cwd=cwd, env=environment, capture_output=True)
    except OSError as error:
        said = str(error)
    else:
        if result.returncode == 0:
            return result.stdout
        said = result.stderr.decode(errors="replace").strip()
    raise BuildError(
        f"cannot build the first release, {COMMIT[:7]}: `{' '.join(command)}` failed\n"
        f"{said}\nhint: {hint}"
    )


if __name__ == "__main__":
    try:
        build()
    except BuildError as error:
        sys.exit(f"error: {error}")

"""The groups of rows by name, and the machine that they run on."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec

from cryptography.hazmat.backends.openssl import backend

from ..lab.conditions import Machine
from . import buffers, commands, memory, own_modes, safety, workers
from .rows import Row
from .workspace import Workspace, run

Group = Callable[[Workspace], Iterator[Row]]
"""Its name picks it, and its docstring heads its table."""

GROUPS: dict[str, Group] = {
    group.__name__: group
    for group in (
        buffers.aes,
        buffers.des,
        buffers.modes,
        own_modes.blockmode,
        buffers.slow,
        commands.stdout,
        commands.files,
        safety.sync,
        commands.startup,
        workers.workers,
        safety.check,
        workers.dask,
        memory.memory,
    )
}


def machine_with_peers() -> Machine:
    peers = {"OpenSSL in cryptography": backend.openssl_version_text().split()[1]}
    if shutil.which("openssl"):
        peers["openssl"] = run(["openssl", "version"], subprocess.PIPE).decode().split()[1]
    if shutil.which("age"):
        peers["age"] = run(["age", "--version"], subprocess.PIPE).decode().strip()
    if find_spec("distributed"):
        peers["Dask"] = version("distributed")
    machine = Machine.this()
    return replace(machine, versions=machine.versions | peers)

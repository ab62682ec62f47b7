"""The groups of rows by name, and the machine that they run on."""

import shutil
import subprocess
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec

from cryptography.hazmat.backends.openssl import backend

from ..lab.conditions import Machine
from . import (
    age,
    buffers,
    busy,
    cluster,
    commands,
    folders,
    functions,
    growth,
    memory,
    multibuffer,
    objects,
    own_modes,
    safety,
    simulated,
    workers,
)
from .intel import Intel, UnavailableError
from .rows import Row
from .workspace import Workspace, run

Group = Callable[[Workspace], Iterator[Row]]
"""Its name picks it, and its docstring heads its table."""

GROUPS: dict[str, Group] = {
    group.__name__: group
    for group in (
        buffers.aes,
        multibuffer.multibuffer,
        buffers.des,
        buffers.modes,
        own_modes.blockmode,
        buffers.slow,
        commands.stdout,
        commands.pipes,
        busy.busy,
        commands.files,
        safety.sync,
        folders.folders,
        folders.rekey,
        commands.startup,
        functions.python,
        workers.workers,
        cluster.curve,
        safety.check,
        workers.dask,
        objects.s3,
        simulated.simulate,
        memory.memory,
        growth.growth,
    )
}


def machine_with_peers(workspace: Workspace, names: Container[str]) -> Machine:
    peers = {"OpenSSL in cryptography": backend.openssl_version_text().split()[1]}
    if shutil.which("openssl"):
        peers["openssl"] = run(["openssl", "version"], subprocess.PIPE).decode().split()[1]
    if age_version := age.version():
        peers["age"] = age_version
    if "multibuffer" in names:  # Only its driver can tell, and that has to be built.
        with suppress(UnavailableError):
            peers["Intel's library"] = Intel(workspace.folder).version
    if find_spec("distributed"):
        peers["Dask"] = version("distributed")
    machine = Machine.this()
    return replace(machine, versions=machine.versions | peers)

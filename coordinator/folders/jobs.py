"""Encrypting, decrypting and verifying a tree."""

import os
from contextlib import closing
from pathlib import PurePath

from ...common.errors import CounterchainError
from ...common.formats.keyring import Keyring
from ...common.modes.base import check_processes
from ...common.platform.folder import Folder
from ...common.storage.memory import Nowhere
from ..files.report import Report
from ..runtime.config import ExecutorConfig
from .batches import Step
from .ciphers import Decryption, Encryption, Verification
from .engine import Engine
from .mirror import Mirror
from .outputs import Destination
from .walk import TreeJob, open_top


def check_folders(source: str, output: str | None = None, shared: str | None = None) -> None:
    """Raise what would keep a job from starting. This writes nothing, and each job needs it."""
    open_top(source)
    if output is not None:
        if os.path.lexists(output) and not os.path.isdir(output):
            raise CounterchainError(
                f"the output {output} is not a folder", "name one, or a new one"
            )
        if _lies_in(output, source) or _lies_in(source, output):
            raise CounterchainError(
                f"the input {source} and the output {output} are the same, or one holds the other",
                "write to a folder beside the input",
            )
    for path in filter(None, (source, output)):
        if shared is not None and not _lies_in(path, shared):
            raise CounterchainError(
                f"{path} is not under the shared folder {shared}",
                "name folders under it for both input and output, or leave out --shared",
            )


def encrypt_tree(
    source: str,
    destination: Destination,
    keyring: Keyring,
    config: ExecutorConfig,
    report: Report,
    processes: int | None = None,
) -> None:
    cipher = Encryption(keyring, check_processes(processes))
    _mirror(source, destination, Engine(cipher, config, report))


def decrypt_tree(
    source: str, destination: Destination, keyring: Keyring, config: ExecutorConfig, report: Report
) -> None:
    _mirror(source, destination, Engine(Decryption(keyring), config, report))


def verify_tree(source: str, keyring: Keyring, config: ExecutorConfig, report: Report) -> None:
    engine = Engine(Verification(keyring), config, report)
    engine.run(open_top(source), _Verifying(engine), sync=False)


def _mirror(source: str, destination: Destination, engine: Engine) -> None:
    top = open_top(source)
    with closing(Mirror(engine, top, destination)) as mirror:
        engine.run(top, mirror, destination.sync)


def _lies_in(path: str, folder: str) -> bool:
    """Or is it, under whatever names."""
    real = PurePath(os.path.realpath(path))
    found = filter(os.path.exists, (real, *real.parents))
    return os.path.exists(folder) and any(os.path.samefile(it, folder) for it in found)


class _Verifying(TreeJob):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.report)
        self._engine = engine

    def file(self, folder: Folder, name: str) -> Step:
        return _Check(self._engine, folder, name)


class _Check(Step):
    def __init__(self, engine: Engine, folder: Folder, name: str) -> None:
        super().__init__("verify", folder.path_of(name))
        self._engine, self._folder, self._name = engine, folder, name

    def prepare(self) -> None:
        self._engine.cipher.name_for(self._name, self.label)
        with self._engine.open(self._folder, self._name) as source:
            self._engine.transfer(source, Nowhere())
        self.size = source.info.st_size

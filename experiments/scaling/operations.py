"""The three operations that are timed, each with the check of its output."""

from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from ...common.errors import trying_to
from ...common.storage.files import File
from ...coordinator.hooks import CustomCoordinator
from ..lab import Case, Lab
from ..lab.harness import OVERHEAD_BYTES


class Operation(NamedTuple):
    case: Case
    run: Callable[[CustomCoordinator], object]
    is_correct: Callable[[], bool]
    """Checks the last run's output, and destroys it, so that the next run must make its own."""


class Operations:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._out = np.empty(0, np.uint8)
        self._expected = cache(self._on_one_thread)

    def in_memory(self, case: Case) -> Operation:
        options, plaintext = self._lab.raw_options(case), self._lab.message(case.size_bytes)
        if len(self._out) < len(plaintext) + OVERHEAD_BYTES:
            self._out = np.ones(len(plaintext) + OVERHEAD_BYTES, np.uint8)
        size = 0

        def run(coordinator: CustomCoordinator) -> None:
            nonlocal size
            message = self._lab.message(case.size_bytes)
            size = len(coordinator.encrypt_raw(message, out=self._out.data, **options))

        def is_correct() -> bool:
            checksum = crc32(self._out[:size].data)
            self._out[:size] = 0
            return checksum == self._expected(case)

        return Operation(case, run, is_correct)

    def on_storage(self, case: Case) -> Operation:
        source, output = self._plain_file(case), self._folder / "output"
        options = self._lab.raw_options(case)

        def run(coordinator: CustomCoordinator) -> None:
            coordinator.encrypt_raw_file(source, File(output, sync=False), **options)

        return Operation(case, run, lambda: _checksum_and_delete(output) == self._expected(case))

    def encrypt_file(self, case: Case) -> Operation:
        key = self._lab.random("file key").randbytes(32)
        source, output = self._plain_file(case), self._folder / "output"

        def run(coordinator: CustomCoordinator) -> None:
            coordinator.encrypt_file(source, output, key=key, sync=False)

        def is_correct() -> bool:
            back = self._lab.scratch / "back"
            self._lab.local().decrypt_file(output, back, key=key, sync=False)
            output.unlink()
            return _checksum_and_delete(back) == crc32(self._lab.message(case.size_bytes))

        return Operation(case, run, is_correct)

    def _on_one_thread(self, case: Case) -> int:
        options: dict[str, Any] = self._lab.raw_options(case) | {"backend": None}
        return crc32(self._lab.local().encrypt_raw(self._lab.message(case.size_bytes), **options))

    @cached_property
    def _folder(self) -> Path:
        with trying_to(f"write in {self._lab.config.shared}"):
            folder = TemporaryDirectory(prefix="counterchain-scaling-", dir=self._lab.config.shared)
        return Path(self._lab.cleanup.enter_context(folder))

    def _plain_file(self, case: Case) -> Path:
        if not (path := self._folder / f"plain-{case.size_bytes}").exists():
            with trying_to(f"write {path}"):
                path.write_bytes(self._lab.message(case.size_bytes))
        return path


def _checksum_and_delete(path: Path) -> int:
    checksum = crc32(path.read_bytes())
    path.unlink()
    return checksum

"""The three kinds of job, each with the check of its output."""

from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from ...common.errors import trying_to
from ...common.modes.registry import prepare
from ...coordinator import Coordinator
from ..lab import Case, Lab
from .workload import Workload

_OVERHEAD_BYTES = 64


class Job(NamedTuple):
    case: Case
    run: Callable[[Coordinator], object]
    is_right: Callable[[], bool]
    """Judges the last run's output, and destroys it, so that the next run must make its own."""


class Jobs:
    def __init__(self, lab: Lab, workload: Workload) -> None:
        self._lab, self._backend = lab, workload.backend
        self._out = np.empty(0, np.uint8)
        self._expected = cache(self._on_one_thread)

    def in_memory(self, case: Case) -> Job:
        options, plaintext = self._options(case), self._lab.message(case.size_bytes)
        if len(self._out) < len(plaintext) + _OVERHEAD_BYTES:
            self._out = np.ones(len(plaintext) + _OVERHEAD_BYTES, np.uint8)
        size = 0

        def run(coordinator: Coordinator) -> None:
            nonlocal size
            message = self._lab.message(case.size_bytes)
            size = len(coordinator.encrypt_raw(message, out=self._out.data, **options))

        def is_right() -> bool:
            checksum = crc32(self._out[:size].data)
            self._out[:size] = 0
            return checksum == self._expected(case)

        return Job(case, run, is_right)

    def on_storage(self, case: Case) -> Job:
        mode, request = prepare(**self._options(case))
        source, output = self._plain_file(case), self._folder / "output"

        def run(coordinator: Coordinator) -> None:
            coordinator._engine.on_files(
                lambda job: mode.encrypt(job, request), source, output, encrypting=True
            )

        return Job(case, run, lambda: _consume(output) == self._expected(case))

    def encrypt_file(self, case: Case) -> Job:
        key = self._lab.random("file key").randbytes(32)
        source, output = self._plain_file(case), self._folder / "output"

        def is_right() -> bool:
            self._lab.local().decrypt_file(output, back := self._lab.scratch / "back", key=key)
            output.unlink()
            return _consume(back) == crc32(self._lab.message(case.size_bytes))

        return Job(
            case, lambda coordinator: coordinator.encrypt_file(source, output, key=key), is_right
        )

    def _options(self, case: Case) -> dict[str, Any]:
        return self._lab.raw_options(case) | {"backend": self._backend}

    def _on_one_thread(self, case: Case) -> int:
        options = self._options(case) | {"backend": None}
        return crc32(self._lab.local().encrypt_raw(self._lab.message(case.size_bytes), **options))

    @cached_property
    def _folder(self) -> Path:
        with trying_to(f"write in {self._lab.where.shared}"):
            folder = TemporaryDirectory(prefix="counterchain-scaling-", dir=self._lab.where.shared)
        return Path(self._lab.cleanup.enter_context(folder))

    def _plain_file(self, case: Case) -> Path:
        if not (path := self._folder / f"plain-{case.size_bytes}").exists():
            with trying_to(f"write {path}"):
                path.write_bytes(self._lab.message(case.size_bytes))
        return path


def _consume(path: Path) -> int:
    checksum = crc32(path.read_bytes())
    path.unlink()
    return checksum

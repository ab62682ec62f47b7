"""Runs a cipher over the files of a tree, several at a time, on any executor."""

import os
from contextlib import closing

from ...common.platform.folder import Folder
from ...common.platform.machine import core_count
from ...common.ranges import gather
from ...common.storage.base import Storage
from ...common.storage.inputs import RangeInput
from ...common.storage.plain_file import PlainFile
from ..files.report import Report
from ..runtime.config import ExecutorConfig
from ..runtime.refusals import open_output
from ..runtime.runner import Runner
from ..runtime.threads import Threads
from .batches import Batches
from .ciphers import Cipher
from .walk import TreeJob, Walk

_MOST_IN_FLIGHT = 8


class Engine:
    def __init__(self, cipher: Cipher, config: ExecutorConfig, report: Report) -> None:
        self.cipher, self.report, self._config = cipher, report, config
        self._runner = Runner(config.open, report, check=config.check)
        self._is_local = config.chosen in ([], ["threads"])
        self._shared = config.shared and os.path.realpath(config.shared)

    def run(self, top: Folder, job: TreeJob, sync: bool) -> None:
        self._runner.start()
        threads = self._config.threads or core_count() if self._is_local else _MOST_IN_FLIGHT
        batches = Batches(self.report, min(threads, _MOST_IN_FLIGHT), sync)
        try:
            Walk(top, job, batches).run()
        finally:
            if not batches.is_busy:  # Or this would wait for a silent worker too.
                self._runner.close()

    def open(self, folder: Folder, name: str) -> "closing[PlainFile]":
        file = PlainFile(folder.open_file(name), folder.path_of(name))
        if path := self.shared_path(folder, name):
            file.share_as(path)
        return closing(file)

    def shared_path(self, folder: Folder, name: str) -> str:
        """How workers find a file. One that they cannot be told of passes through here."""
        if not self._shared or folder.is_cut:
            return ""
        path = os.path.relpath(os.path.join(os.path.realpath(folder.path), name), self._shared)
        return path if path.encode(errors="replace").decode() == path else ""

    def transfer(self, source: PlainFile, output: Storage) -> None:
        cipher = self.cipher
        if not self._is_local or source.info.st_size >= Threads.one_task_bytes:
            self._runner.run(cipher.plan, source, output, cipher.gives_ciphertext)
            return
        contents = RangeInput(gather([source.open_input().whole()]))
        contents.label = source.label
        source.check_unchanged()
        result = cipher.directly(contents)
        with open_output(output, cipher.gives_ciphertext) as writing:
            writing.write(0, result)
            writing.commit()
        self.report.passed(source.info.st_size)

"""A real Dask scheduler and real workers, each a process of its own, on loopback."""

import os
import subprocess
import sys

from .commands import wait_until
from .hosts import free_ports


class DaskHosts:
    """Entering the block starts the scheduler. A `prelude` is Python that a process runs first."""

    def __init__(
        self, folder, scheme="tcp", environment=None, prelude="", python=(sys.executable,)
    ):
        self.address = f"{scheme}://127.0.0.1:{free_ports(1)[0]}"
        self.workers = []
        self._folder, self._scheme, self._prelude = folder, scheme, prelude
        self._environment = os.environ | (environment or {})
        self._python = python
        self._logs = {}

    def __enter__(self):
        options = "--host", self.address, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        self.scheduler = self._start("scheduler", self._prelude, *options)
        self._wait_for(self.scheduler, "Scheduler at")
        return self

    def __exit__(self, *_):
        for process in self._logs:
            process.kill()
            process.wait()

    def add_workers(self, count, *options, prelude=""):
        options += (self.address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny")
        options += ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        options += ("--local-directory", self._folder)
        added = [self._start("worker", prelude, *options) for _ in range(count)]
        for process in added:
            self._wait_for(process, "Registered to")
        self.workers += added
        return added

    def logs(self):
        return "".join(path.read_text() for path in self._logs.values())

    def _start(self, role, prelude, *options):
        program = f"{prelude}\nfrom distributed.cli.dask_{role} import main\nmain()"
        path = self._folder / f"{role}-{len(self._logs)}.log"
        with path.open("w") as log:
            command = [*self._python, "-c", program, *options]
            process = subprocess.Popen(command, stderr=log, env=self._environment, cwd=self._folder)
        self._logs[process] = path
        return process

    def _wait_for(self, process, words):
        log = self._logs[process]
        wait_until(lambda: words in log.read_text() or process.poll() is not None, 60)
        assert process.poll() is None, log.read_text()

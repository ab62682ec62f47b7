"""The lists that `simulate` is given, and the jobs that they come to."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import inf

from ...common.errors import CounterchainError
from ...common.modes.base import MAX_PROCESSES, Mode
from ..modes.dry_run import ciphers_for, useful_processes
from ..words import counted
from .prediction import Job

MAX_WORKERS, MAX_SIZE, MAX_RUNS = 4096, 500 * 10**12, 1000


class Plan:
    def __init__(
        self,
        modes: Sequence[Mode],
        ciphers: Sequence[str],
        sizes: Sequence[int],
        workers: Sequence[int],
        processes: Sequence[int],
        shared: bool,
    ) -> None:
        self.notes: list[str] = []
        """What was merged or left out, and why."""
        self._workers, self._processes = workers, processes
        if not modes and list(ciphers) != ["aes"]:
            raise CounterchainError("`encrypt` runs only over AES", "add --mode cc, or another")
        self.runs: list[tuple[int, Job]] = []
        """Each with the number of workers that was asked for, which it may not need."""
        for mode in [*modes] or (None,):
            layouts = list(dict.fromkeys(self._layouts(mode)))
            usable, notes = ciphers_for(mode, ciphers) if mode else (ciphers, [])
            self.notes += notes
            for cipher, size in product(usable, sizes):
                for asked, used, chains in layouts:
                    job = Job(
                        mode=mode.name if mode else None,
                        definition=mode,
                        cipher=cipher,
                        size_bytes=size,
                        workers=used,
                        processes=chains,
                        shared=shared,
                    )
                    self.runs.append((asked, job))
                if len(self.runs) > MAX_RUNS:
                    raise CounterchainError(
                        f"these lists come to more than {MAX_RUNS:,} runs", "shorten them"
                    )
        if not self.runs:
            raise CounterchainError(
                f"nothing is left to simulate: {'; '.join(self.notes)}", "change --mode or --cipher"
            )

    def _layouts(self, mode: Mode | None) -> Iterator[tuple[int, int, int]]:
        """The workers asked for, the workers used, and the chains. A worker needs a chain."""
        most = useful_processes(mode, next(iter(mode.keys))) if mode else inf
        if most == inf and mode and self._processes:
            self.notes.append(
                f"{mode.name} is cut to suit its workers, so --processes does not apply"
            )
        elif mode and most < min(max(self._workers), *self._processes[-1:], inf):
            self.notes.append(f"{mode.name} encrypts on {counted(int(most), 'worker')} at most")
        for workers in self._workers:
            if most < inf:
                for chains in self._processes or [workers]:
                    yield workers, int(min(workers, chains, most)), int(min(chains, most))
            else:
                for chains in (not mode and self._processes) or [MAX_PROCESSES]:
                    yield workers, workers, chains

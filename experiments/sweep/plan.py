"""What a sweep is asked for, and the cases that make sense of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from ...common.errors import CounterchainError
from ...common.modes.base import Mode
from ..lab import Case
from ..modes.dry_run import ciphers_for, useful_processes
from ..words import listed, size_text

MAX_SIZE = 1 << 30
"""The coordinator holds the message, its output and the output that was wanted."""
MAX_SAMPLES = 100_000
TRACE = "trace of "
"""With the name of a user's own mode, the option that holds its digest."""


@dataclass(frozen=True)
class Plan:
    modes: tuple[Mode, ...]
    ciphers: tuple[str, ...]
    sizes: tuple[int, ...]
    processes: tuple[int, ...]
    repeats: int

    @property
    def options(self) -> dict[str, str]:
        """As a run saves them, to tell whether a later command continues it."""
        modes = [mode.name for mode in self.modes]
        lists: dict[str, Sequence[object]] = {
            "mode": modes,
            "cipher": self.ciphers,
            "size": self.sizes,
            "processes": self.processes,
            "repeats": [self.repeats],
        }
        options = {name: ",".join(map(str, items)) for name, items in lists.items()}
        for mode in self.modes:
            if mode.traces:  # Editing its file makes it another mode.
                options[TRACE + mode.name] = sha256(mode.traces.text.encode()).hexdigest()[:12]
        return options

    @property
    def cases(self) -> list[Case]:
        return [it for it in self._planned if isinstance(it, Case)]

    @property
    def notes(self) -> list[str]:
        """What was merged or left out, and why."""
        return list(dict.fromkeys(it for it in self._planned if isinstance(it, str)))

    def check(self) -> None:
        if not self.cases:
            raise CounterchainError(
                f"nothing is left to time: {'; '.join(self.notes)}",
                "change --mode, --cipher or --size",
            )
        if (samples := len(self.cases) * self.repeats) > MAX_SAMPLES:
            raise CounterchainError(
                f"this sweep has {samples:,} samples, and the limit is {MAX_SAMPLES:,}",
                "shorten its lists, or lower --repeats",
            )

    @cached_property
    def _planned(self) -> list[Case | str]:
        return [it for mode in self.modes for it in self._cases_and_notes(mode)]

    def _cases_and_notes(self, chosen: Mode) -> Iterator[Case | str]:
        mode, (ciphers, notes) = chosen.name, ciphers_for(chosen, self.ciphers)
        yield from notes
        for cipher in ciphers:
            most = useful_processes(chosen, cipher)
            counts = sorted({int(min(count, most)) for count in self.processes})
            if max(self.processes) > most:
                chains = "one chain" if most == 1 else f"{most:.0f} chains"
                yield f"{mode} encrypts in {chains}, so it runs with --processes {listed(counts)}"
            for size in self.sizes:
                try:
                    useful_processes(chosen, cipher, size)
                except CounterchainError as error:
                    yield f"{mode} at {size_text(size)} is left out, as {error.message}"
                    continue
                for count in counts:
                    yield Case(cipher=cipher, mode=mode, processes=count, size_bytes=size)

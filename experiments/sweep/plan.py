"""What a sweep is asked for, and the cases that make sense of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from ...common.errors import CounterchainError
from ...common.modes.base import BLOCK_BYTES, Mode
from ..lab import Case
from ..modes.dry_run import useful_processes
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
        lists: list[Sequence[object]] = [modes, self.ciphers, self.sizes, self.processes]
        lists.append([self.repeats])
        names = "mode", "cipher", "size", "processes", "repeats"
        options = {name: ",".join(map(str, it)) for name, it in zip(names, lists, strict=True)}
        for mode in self.modes:
            if mode.traces:  # Editing its file makes it another mode.
                options[TRACE + mode.name] = sha256(mode.traces.text.encode()).hexdigest()[:12]
        return options

    @property
    def cases(self) -> list[Case]:
        return [it for it in self._worked_out if isinstance(it, Case)]

    @property
    def notes(self) -> list[str]:
        """What was folded or left out."""
        return list(dict.fromkeys(it for it in self._worked_out if isinstance(it, str)))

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
    def _worked_out(self) -> list[Case | str]:
        return [it for mode in self.modes for it in self._cases_and_notes(mode)]

    def _cases_and_notes(self, chosen: Mode) -> Iterator[Case | str]:
        mode, known = chosen.name, chosen.keys
        own_cipher = not known.keys() & BLOCK_BYTES.keys()
        if own_cipher:
            yield f"{mode} is a cipher of its own, so --cipher does not apply to it"
        for cipher in known if own_cipher else self.ciphers:
            if cipher not in known:
                yield f"{mode} does not run over {cipher}, so that is left out"
                continue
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

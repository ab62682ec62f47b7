"""What a sweep is asked for, and the cases that make sense of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from ...common.errors import CounterchainError
from ...common.modes.base import BLOCK_BYTES
from ...common.modes.registry import MODES
from ..lab import Case
from ..lists import listed, size_text
from .dry_run import useful_processes

MAX_SIZE = 1 << 30
"""The coordinator holds the message, its output and the output that was wanted."""
MAX_SAMPLES = 100_000


@dataclass(frozen=True)
class Plan:
    modes: tuple[str, ...]
    ciphers: tuple[str, ...]
    sizes: tuple[int, ...]
    processes: tuple[int, ...]
    repeats: int

    @classmethod
    def of(cls, options: Mapping[str, str]) -> Self:
        modes, ciphers = (tuple(options[name].split(",")) for name in ("mode", "cipher"))
        sizes, counts = (tuple(map(int, options[it].split(","))) for it in ("size", "processes"))
        return cls(modes, ciphers, sizes, counts, int(options["repeats"]))

    @property
    def options(self) -> dict[str, str]:
        """As a run saves them, to tell whether a later command continues it."""
        lists = self.modes, self.ciphers, self.sizes, self.processes, [self.repeats]
        names = "mode", "cipher", "size", "processes", "repeats"
        return {name: ",".join(map(str, it)) for name, it in zip(names, lists, strict=True)}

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

    def _cases_and_notes(self, mode: str) -> Iterator[Case | str]:
        known = MODES[mode].keys
        own_cipher = not known.keys() & BLOCK_BYTES.keys()
        if own_cipher:
            yield f"{mode} is a cipher of its own, so --cipher does not apply to it"
        for cipher in known if own_cipher else self.ciphers:
            if cipher not in known:
                yield f"{mode} does not run over {cipher}, so that is left out"
                continue
            most = useful_processes(mode, cipher)
            counts = sorted({int(min(count, most)) for count in self.processes})
            if max(self.processes) > most:
                chains = "one chain" if most == 1 else f"{most:.0f} chains"
                yield f"{mode} encrypts in {chains}, so it runs with --processes {listed(counts)}"
            for size in self.sizes:
                try:
                    useful_processes(mode, cipher, size)
                except CounterchainError as error:
                    yield f"{mode} at {size_text(size)} is left out, as {error.message}"
                    continue
                for count in counts:
                    yield Case(cipher=cipher, mode=mode, processes=count, size_bytes=size)

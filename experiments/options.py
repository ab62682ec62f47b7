"""Options that take a list with commas, as in `--size 200kB,1MB` or `--mode cc,cbc`.

Each gives a tuple without repeats, whatever the letter case and spaces. Numbers come sorted, and
names as they were typed.
"""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import click

from ..common.modes.base import BLOCK_BYTES, Mode
from ..common.modes.registry import MODES
from ..coordinator.cli.modes import read_mode
from ..coordinator.cli.sizes import parse_size
from .words import listed, size_text

MAX_ITEMS = 64


class ListOption(click.Option):
    """Given twice, it joins its lists, where click would keep only the last."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        if "default" in options:
            options["default"] = [options["default"]]
        options["multiple"] = True
        super().__init__(*arguments, **options)

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        return self.type.convert(",".join(value), self, ctx) if value else ()


class _List(click.ParamType, ABC):  # type: ignore[type-arg, unused-ignore]
    name = "list"
    sorts = True

    @abstractmethod
    def read(self, item: str) -> Any:
        """Raises `ValueError`, with the words that follow the item in the complaint."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        items = [item.strip() for item in str(value).split(",") if item.strip()]
        if not items:
            self.fail("the list is empty.", param, ctx)
        values: dict[Any, None] = {}
        for item in items:
            if self.sorts and re.match(r"0\d\d", item):
                self.fail(f"{value!r} is a list, so no number can hold a comma.", param, ctx)
            try:
                values[self.read(item)] = None
            except ValueError as error:
                self.fail(f"{item!r} {error}.", param, ctx)
        if len(values) > MAX_ITEMS:
            self.fail(f"the list has {len(values)} items; the limit is {MAX_ITEMS}.", param, ctx)
        return tuple(sorted(values) if self.sorts else values)


class Sizes(_List):
    """Numbers of bytes, from 1 to `limit`."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def read(self, item: str) -> int:
        try:
            size = parse_size(" ".join(item.upper().split()), fractions=True)
        except ValueError:
            raise ValueError("is not a size such as 512, 200kB, 1.5MB or 1GiB") from None
        if not 1 <= size <= self._limit:
            raise ValueError(f"is outside 1 B to {size_text(self._limit)}")
        return size


class Counts(_List):
    """Whole numbers, from 1 to `limit`."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def read(self, item: str) -> int:
        if not re.fullmatch(r"[-+]?[0-9]{1,30}", item):
            raise ValueError("is not a whole number; write a list such as 1,2,4,8")
        if not 1 <= int(item) <= self._limit:
            raise ValueError(f"is outside 1 to {self._limit}")
        return int(item)


class Names(_List):
    sorts = False

    def __init__(self, kind: str, names: Iterable[str]) -> None:
        self._kind, self._names = kind, tuple(names)

    def read(self, item: str) -> str:
        if item.lower() not in self._names:
            raise ValueError(f"is not a {self._kind}; choose from {listed(self._names)}")
        return item.lower()


class Modes(_List):
    """Built in, or from Python files. Each gets a name of its own that is safe in any table."""

    sorts = False

    def read(self, item: str) -> Mode:
        if not (mode := read_mode(item)):
            raise ValueError(f"is not a mode; choose from {', '.join(MODES)}, or a .py file")
        return mode

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        named: dict[str, Mode] = {}
        for mode in super().convert(value, param, ctx):
            if not mode.file:
                named[mode.name] = mode
            elif not any(it.file and os.path.samefile(mode.file, it.file) for it in named.values()):
                names = map(_plain, _names_for(mode))
                name = next(it for it in names if it not in MODES and it not in named)
                named[name] = mode._replace(name=name)
        return tuple(named.values())


def _names_for(mode: Mode) -> Iterator[str]:
    yield mode.name
    yield (with_file := f"{mode.name} ({os.path.basename(mode.file)})")
    yield from (f"{with_file} {number}" for number in count(2))


def _plain(name: str) -> str:
    """Without what a list, a spreadsheet or a plot would take for its own syntax."""
    return re.sub(r"[^\w .+()-]", "_", name).strip(" .+_-") or "mode"


MODE_LIST = Modes()
CIPHER_LIST = Names("cipher", BLOCK_BYTES)

cipher_option = click.option(
    "--cipher",
    "ciphers",
    cls=ListOption,
    type=CIPHER_LIST,
    default="aes",
    help="aes (default), des.",
)

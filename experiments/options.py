"""The options that several of the laboratory's commands take.

A list has commas, as in `--size 200kB,1MB` or `--mode cc,cbc`. It gives a tuple without repeats,
whatever the letter case and spaces. Numbers come sorted, and names as they were typed.
"""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import click

from ..common.modes.base import BLOCK_BYTES, MAX_PROCESSES, Mode
from ..common.modes.registry import MODES
from ..coordinator.cli.completion import one_of
from ..coordinator.cli.modes import read_mode
from ..coordinator.cli.sizes import parse_size
from .profiles import shipped
from .words import listed, size_text

MAX_ITEMS = 64

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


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
        """Raises `ValueError`, whose message continues a sentence that starts with the item."""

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
                names = map(_safe_name, _names_for(mode))
                name = next(it for it in names if it not in MODES and it not in named)
                named[name] = mode._replace(name=name)
        return tuple(named.values())


def _names_for(mode: Mode) -> Iterator[str]:
    yield mode.name
    yield (with_file := f"{mode.name} ({os.path.basename(mode.file)})")
    yield from (f"{with_file} {number}" for number in count(2))


def _safe_name(name: str) -> str:
    """Without what a list, a spreadsheet or a plot would take for its own syntax."""
    return re.sub(r"[^\w .+()-]", "_", name).strip(" .+_-") or "mode"


MODE_LIST = Modes()
CIPHER_LIST = Names("cipher", BLOCK_BYTES)


_list_option = partial(click.option, cls=ListOption)
modes_option = partial(
    _list_option, "--mode", "modes", type=MODE_LIST, shell_complete=one_of(MODES, or_file=True)
)
processes_option = partial(_list_option, "--processes", "--chains", type=Counts(MAX_PROCESSES))
cipher_option = _list_option(
    "--cipher",
    "ciphers",
    type=CIPHER_LIST,
    default="aes",
    help="aes (default), des.",
    shell_complete=one_of(BLOCK_BYTES),
)


def sizes_option(limit: int) -> Decorator:
    help = f"Messages' sizes, such as 200kB,1GB: up to {size_text(limit)}."
    return _list_option("--size", "sizes", required=True, type=Sizes(limit), help=help)


def profile_option(default: str | None, about_default: str) -> Decorator:
    help = f"The machines and links: {', '.join(shipped())}, or a file. {about_default}"
    return click.option(
        "--profile",
        default=default,
        metavar="NAME|FILE",
        help=help,
        shell_complete=one_of(shipped(), or_file=True),
    )


def out_option(help: str = "The folder for the samples and the report.") -> Decorator:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option("--out", required=True, type=folder, metavar="DIR", help=help)


def hiding(*names: str) -> Callable[[click.Command], click.Command]:
    """Leave out of a command's help the options that it takes only to explain its refusal."""

    def hide(command: click.Command) -> click.Command:
        for option in command.params:
            if isinstance(option, click.Option) and option.name in names:
                option.hidden = True
        return command

    return hide

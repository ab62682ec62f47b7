"""Numbers of bytes, as people type them for `dd`."""

import re
from contextlib import suppress
from typing import Any

import click

_PREFIXES = "kmgtpe"
_SIZE = rf"(\d{{1,30}})(?:\.(\d{{1,30}}))? ?(?:B|(?i:([{_PREFIXES}])(b|ib|)))"


def parse_size(text: str, *, fractions: bool = False) -> int:
    """K, M and G, or KiB, MiB and GiB, are powers of 1024. kB, MB and GB are powers of 1000.

    With `fractions`, as in 1.5MB, a part of a byte is dropped. Raises `ValueError`.
    """
    match = re.fullmatch(_SIZE, text.strip(), re.ASCII)
    if not match or (match[2] and not fractions):
        return int(text)
    digits, decimals, prefix, ending = match.groups("")
    power = _PREFIXES.index(prefix.lower()) + 1 if prefix else 0
    unit: int = (1000 if ending.lower() == "b" else 1024) ** power
    return int(digits + decimals) * unit // int("1" + "0" * len(decimals))


class Size(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        with suppress(ValueError):
            if (number := parse_size(str(value))) >= 0:
                return number
        raise click.BadParameter(
            f"{value!r} is not a size such as 512, 4K, 1MiB or 1MB.", ctx, param
        )

    def to_info_dict(self) -> Any:
        """To a tool that reads the options, it is a range of integers like any other."""
        return click.IntRange(min=0).to_info_dict()

"""Numbers of bytes, as people type them for `dd`."""

import re
from typing import Any

import click

_PREFIXES = "kmgtpe"
_SIZE = rf"(\d{{1,30}}) ?(?:B|(?i:([{_PREFIXES}])(b|ib|)))"


class Size(click.IntRange):
    """K, M and G, or KiB, MiB and GiB, are powers of 1024. kB, MB and GB are powers of 1000."""

    def __init__(self) -> None:
        super().__init__(min=0)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if match := re.fullmatch(_SIZE, str(value).strip(), re.ASCII):
            digits, prefix, ending = match.groups("")
            power = _PREFIXES.index(prefix.lower()) + 1 if prefix else 0
            value = int(digits) * (1000 if ending.lower() == "b" else 1024) ** power
        try:
            number = int(value)
        except ValueError:
            self.fail(f"{value!r} is not a size such as 512, 4K, 1MiB or 1MB.", param, ctx)
        return super().convert(number, param, ctx)

    def to_info_dict(self) -> Any:
        """To a tool that reads the options, it is a range of integers like any other."""
        return click.IntRange(self.min).to_info_dict()

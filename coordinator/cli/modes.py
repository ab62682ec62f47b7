"""A mode, as a command takes it."""

from typing import Any

import click

from ...common.modes.base import Mode
from ...common.modes.registry import MODES
from .completion import completing, one_of

complete_mode = one_of(MODES, or_file=True)


def read_mode(text: str) -> Mode | None:
    """By a built-in mode's name, or from a Python file, which is run to get the user's own."""
    if not text.lower().endswith(".py") or completing():
        return MODES.get(text.lower())
    from ...common.modes.own.mode_file import load

    return load(text)


class ModeChoice(click.Choice):  # type: ignore[type-arg, unused-ignore]
    def __init__(self) -> None:
        super().__init__(list(MODES), case_sensitive=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Mode:
        if isinstance(value, Mode):
            return value
        if not (mode := read_mode(value)):
            self.fail(
                f"{value!r} is not one of {', '.join(MODES)}, or a file such as my.py.", param, ctx
            )
        return mode

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[Any]:
        return complete_mode(ctx, param, incomplete)

    def to_info_dict(self) -> Any:
        """To a tool that reads click's description of a command, it is a choice like any other."""
        return {**super().to_info_dict(), "param_type": "Choice"}

"""Runs the Python file that a command was given, to get the one mode in it."""

import os
import runpy
import sys
from contextlib import redirect_stdout

from ...errors import CounterchainError, trying_to
from ..base import Mode
from . import blame
from .block_mode import BlockMode, mode_of, place_of


def load(path: str) -> Mode:
    found = list(dict.fromkeys(it for it in _run(path).values() if isinstance(it, BlockMode)))
    # It may have imported others, to build on them.
    modes = [mode for mode in found if place_of(mode)[0] == path] or found
    if not modes:
        raise CounterchainError(
            f"{path} defines no mode",
            'at its top level, add a line such as: MODE = BlockMode("name", encrypt, decrypt)',
        )
    if len(modes) > 1:
        listed = ", ".join(f"{mode.name} on line {place_of(mode)[1]}" for mode in modes)
        raise CounterchainError(
            f"{path} defines several modes: {listed}", "give each a file of its own"
        )
    return mode_of(modes[0])._replace(file=path)


def _run(path: str) -> dict[str, object]:
    """As Python would, so it can import its neighbours. What it prints stays out of the data."""
    with trying_to(f"read the mode {path}"), open(path, "rb"):
        pass
    searched, sys.path = sys.path, [os.path.dirname(os.path.abspath(path)), *sys.path]
    try:
        with redirect_stdout(sys.stderr):
            return runpy.run_path(path)
    except blame.ModeError:
        raise
    except (Exception, SystemExit) as error:
        if place := blame.place_of(error):
            raise blame.at(*place, *blame.in_words(error)) from None
        line = error.lineno if isinstance(error, SyntaxError) else None
        reason = error.msg if isinstance(error, SyntaxError) else str(error)
        raise blame.at(path, line, reason, "it must be valid Python, saved as UTF-8") from None
    finally:
        sys.path = searched

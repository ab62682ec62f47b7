"""Reports a mistake in a user's code, with their file and line."""

import os
import sys
import sysconfig
from collections.abc import Callable
from traceback import walk_stack, walk_tb
from types import FrameType

from ...errors import CounterchainError

_OURS = os.path.dirname(__file__)


class ModeError(CounterchainError):
    """Its message begins with the place."""


def at(file: str, line: int | None, message: str, hint: str) -> ModeError:
    return ModeError(f"{file}, line {line}: {message}" if line else f"{file}: {message}", hint)


def caller() -> tuple[str, int]:
    """The line that called into this package."""
    frame, line = next(it for it in walk_stack(sys._getframe()) if not _is_ours(it[0]))
    return frame.f_code.co_filename, line


def at_caller(message: str, hint: str) -> ModeError:
    return at(*caller(), message, hint)


def at_return(call: Callable[[], object], message: str, hint: str) -> ModeError:
    """On the line from which the user's function returns, which `call` runs again to find."""
    places = []

    def note(frame: FrameType, event: str, _: object) -> None:
        if event == "return" and not _is_ours(frame):
            places.append((frame.f_code.co_filename, frame.f_lineno))

    profiler = sys.getprofile()
    sys.setprofile(note)
    try:
        call()
    except Exception:
        places.clear()
    finally:
        sys.setprofile(profiler)
    return at(*places[-1], message, hint) if places else at_caller(message, hint)


def place_of(error: BaseException) -> tuple[str, int] | None:
    """The innermost of the user's lines that an error passed, rather than a library's."""
    frames = walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames if not _is_ours(frame)]
    libraries = "<frozen ", *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))
    return next((it for it in reversed(places) if not it[0].startswith(libraries)), None)


def in_words(error: BaseException) -> tuple[str, str]:
    """A message and a hint."""
    if isinstance(error, CounterchainError):
        return error.message, error.hint
    return f"{type(error).__name__}: {error}", "fix that line"


def _is_ours(frame: FrameType) -> bool:
    return os.path.dirname(frame.f_code.co_filename) == _OURS

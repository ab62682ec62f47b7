"""Which operating system this is, and the one line that refuses what is not ported to it."""

import sys

from ..errors import CounterchainError

NAME = {"linux": "Linux", "darwin": "macOS", "win32": "Windows"}.get(sys.platform, sys.platform)


def require_posix(feature: str) -> None:
    """Raise on Windows. `feature` begins a sentence, as "a shared folder" does."""
    if NAME == "Windows":
        raise _not_available(feature)


def require_linux(feature: str) -> None:
    if NAME != "Linux":
        raise _not_available(feature)


def _not_available(feature: str) -> CounterchainError:
    return CounterchainError(f"{feature} is not available on {NAME}; use Linux for it")

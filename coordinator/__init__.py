"""Splits jobs, schedules their tasks and chains the results.

The public API has the same names here as in `counterchain` itself.
"""

from typing import TYPE_CHECKING

from ..common.errors import AuthenticationError, ClusterError, CounterchainError
from .api import Coordinator, open_disk

__all__ = [
    "AuthenticationError",
    "BlockMode",
    "ClusterError",
    "Coordinator",
    "CounterchainError",
    "decrypt",
    "encrypt",
    "open_disk",
]

if TYPE_CHECKING:
    from ..common.modes.own.block_mode import BlockMode
    from .files.functions import decrypt, encrypt
    from .files.functions import open as open
else:

    def __getattr__(name: str) -> object:
        """Load on first use what would slow the start of every command."""
        if name == "BlockMode":
            from ..common.modes.own import block_mode as module
        elif name in ("decrypt", "encrypt", "open"):
            from .files import functions as module
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(module, name)

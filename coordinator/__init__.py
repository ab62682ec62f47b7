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
    "open_disk",
]

if TYPE_CHECKING:
    from ..common.modes.own.block_mode import BlockMode
else:

    def __getattr__(name: str) -> object:
        """Load the tracer on first use, or it would slow the start of every command."""
        if name != "BlockMode":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from ..common.modes.own.block_mode import BlockMode

        return BlockMode

"""Splits jobs, schedules their tasks and chains the results.

The public API has the same names here as in `counterchain` itself.
"""

from ..common.errors import AuthenticationError, ClusterError, CounterchainError
from .api import Coordinator, open_disk

__all__ = ["AuthenticationError", "ClusterError", "Coordinator", "CounterchainError", "open_disk"]

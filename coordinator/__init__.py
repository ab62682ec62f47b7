"""Splits jobs, schedules their tasks and chains the results.

The names in `__all__` are counterchain's whole public API. Everything else may change.
"""

from ..common.errors import AuthenticationError, ClusterError, CounterchainError
from .api import Coordinator, open_disk

__all__ = ["AuthenticationError", "ClusterError", "Coordinator", "CounterchainError", "open_disk"]

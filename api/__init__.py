"""A cluster that encrypts in parallel, and a laboratory that measures it.

The names in `__all__` are the whole public API. Everything else may change.
"""

from .common.version import VERSION

TYPE_CHECKING = False  # No `typing`: this file runs before a program can keep Ctrl-C quiet.

__version__ = VERSION
__all__ = ["AuthenticationError", "ClusterError", "Coordinator", "CounterchainError", "open_disk"]

if TYPE_CHECKING:
    from .common.errors import AuthenticationError, ClusterError, CounterchainError
    from .coordinator import Coordinator, open_disk
else:

    def __getattr__(name: str) -> object:
        """Load the coordinator on first use, since a worker imports this package too."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name.endswith("Error"):
            from .common import errors as home
        else:
            from . import coordinator as home
        return getattr(home, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

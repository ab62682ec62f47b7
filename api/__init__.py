"""A cluster that encrypts in parallel, and a laboratory that measures it.

`open` and the names in `__all__` are the whole public API. Everything else may change.
"""

# Until one of our own programs runs its command, Ctrl-C just kills it, without a traceback. This
# must precede any import that opens a file, as even `signal` would.
import _signal  # type: ignore[import-not-found]
import gc
import sys

_program = "".join(sys.argv[:1]).replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
if _program == "-m":
    _program = sys.orig_argv[-len(sys.argv) :][0]
if (
    _program in ("counterchain", "counterchain-worker", "counterchain.worker")
    and _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler
):
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
if _program == "counterchain":  # Imports make no garbage. The command turns this on again.
    gc.disable()

# ruff: noqa: E402
from typing import TYPE_CHECKING

from .common.errors import AuthenticationError, ClusterError, CounterchainError
from .common.version import VERSION

__version__ = VERSION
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
"""Not `open`, which `import *` would put in the place of Python's own."""

if TYPE_CHECKING:
    from .coordinator import BlockMode, Coordinator, decrypt, encrypt, open_disk
    from .coordinator import open as open
else:

    def __getattr__(name: str) -> object:
        """Load the coordinator on first use, since a worker imports this package too."""
        if name not in (*__all__, "open"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import coordinator

        return globals().setdefault(name, getattr(coordinator, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, "open"})

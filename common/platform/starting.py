"""A program imports this first. Until its command runs, Ctrl-C then ends it without a traceback.

There is nothing to clean up yet. `signal` itself would take milliseconds to import.
"""

import _signal  # type: ignore[import-not-found]

if _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)

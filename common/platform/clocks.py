"""How fine the system's clocks are. `perf_counter` and `sleep` are fine enough everywhere."""

import sys

CPU_TICK = 1 / 64 if sys.platform == "win32" else 0.0
"""The step in which `process_time` and `thread_time` advance."""

SHORTEST_POLL = 2 / 64 if sys.platform == "win32" else 1e-3
"""A wait on sockets that is meant to be shorter than this may well end late."""

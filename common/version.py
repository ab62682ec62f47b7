"""The release, kept here because asking the package's metadata would slow every start."""

import sys

VERSION = "0.1.0"

# The kernels use Python's stable ABI, and would crash such a build. setup.py runs this check too.
if "free-threading" in sys.version:
    raise ImportError("counterchain does not run on free-threaded Python; use a standard build")

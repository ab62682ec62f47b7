"""Fuzz targets for our own parsers. Each module has `check(data)`, and `seeds()` to start from.

`check` returns if the input was handled or refused in words, and raises anything else.
"""

from pathlib import Path

TARGETS = "header", "segments", "messages", "cluster_files"
FINDS = Path(__file__).parent / "finds"

"""Fuzz targets for our own parsers. Each module has `check(data)`, and `seeds()` to start from.

`check` returns if the input was handled or refused in words, and raises anything else. A module
may add `mutate(data, draw)`, for changes that know the format.
"""

from pathlib import Path

TARGETS = "header", "segments", "messages", "cluster_files", "programs"
FINDS = Path(__file__).parent / "finds"

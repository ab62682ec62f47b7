"""The hooks for disk images: checks that need no key, and copying a range out or in."""

from ..disk.pairing import check_new_image
from ..disk.ranges import read_range, write_range
from ..disk.volume import Volume, find_side_file

__all__ = ["Volume", "check_new_image", "find_side_file", "read_range", "write_range"]

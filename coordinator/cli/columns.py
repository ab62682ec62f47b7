"""Tables for a terminal."""

from collections.abc import Mapping, Sequence

from ...common.platform.console import printable


def aligned(rows: Sequence[Mapping[str, str]]) -> list[str]:
    """A line of titles, taken from the fullest row, and a line for each row."""
    widths = {
        title: max(len(title), *(len(row.get(title, "")) for row in rows))
        for title in max(rows, key=len)
    }
    return [
        printable("  ".join(row.get(it, "-").ljust(width) for it, width in widths.items()).rstrip())
        for row in [{title: title.upper() for title in widths}, *rows]
    ]

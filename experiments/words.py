"""How the laboratory writes counts, lists, ranges and sizes."""

from collections.abc import Callable, Iterable, Sequence

from ..common.platform.status_line import in_bytes
from ..coordinator.cli.sizes import parse_size


def counted(number: int, noun: str) -> str:
    """As in "1 worker", "1,024 workers" and "2 processes"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: Iterable[object]) -> str:
    """As in "1, 2 and 4"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def range_text(values: Sequence[float], text: Callable[[float], str] = str) -> str:
    """As in "2 to 8", or "8" if they are all the same."""
    least, most = text(min(values)), text(max(values))
    return least if least == most else f"{least} to {most}"


def size_text(size: int) -> str:
    """A size as it was probably typed, and never rounded: 1.5 MB, 1 GiB or 1234 B."""
    if size >= 1000 and parse_size(in_bytes(size), fractions=True) == size:
        return in_bytes(size)
    for power, unit in (40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB"):
        if size >> power and not 2 * size % (1 << power):
            return f"{size / (1 << power):.12g} {unit}"
    return f"{size // 1000} kB" if size and not size % 1000 else f"{size} B"

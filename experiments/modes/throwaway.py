"""A mode under a throwaway key, for whatever times it, examines it or shows it."""

from collections.abc import Callable
from typing import Any

from ...common.modes.base import Mode


def throwaway_options(
    mode: Mode, cipher: str, draw: Callable[[int], bytes] = lambda size: bytes(range(size))
) -> dict[str, Any]:
    """The raw API's keywords, with the shortest key and IV. `draw` makes so many bytes."""
    return {
        "mode": mode,
        "cipher": cipher,
        "key": draw(min(mode.keys[cipher])),
        "iv": draw(min(mode.iv_sizes(cipher))) or None,
        "insecure": True,
    }

"""Reading a profile: one that is shipped, or a user's own file."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ...common import _native
from ...common.errors import CounterchainError, trying_to
from ...common.protocol.wire import MIN_SHARE
from .profile import TUNED, Profile
from .units import parse_rate, parse_speed, parse_time

T = TypeVar("T")

MIN_RATE, MAX_RATE = 10**4, 10**14
MAX_LATENCY = 2.0
"""Past this, a worker's answer to a ping could come so late that it counts as lost."""

_SHIPPED = Path(__file__).parent
_EXAMPLE = (
    'a profile has lines such as cpu_share = [0.02, 0.01], link = "1gbit" and latency = "1ms"'
)


def shipped() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def load_profile(name: str) -> Profile:
    """Read a shipped profile by its name, or any other by its path."""
    path = _SHIPPED / f"{name.lower()}.toml" if name.lower() in shipped() else Path(name)
    if not path.exists() or path.is_dir():
        raise CounterchainError(
            f"there is no profile {name!r}", f"use {' or '.join(shipped())}, or the path of a file"
        )
    try:
        with trying_to(f"read {path}"):
            fields = tomllib.loads(path.read_text("utf-8-sig"))
        return Profile(path.stem, **dict(_setting(*field) for field in fields.items()))
    except ValueError as error:
        raise CounterchainError(f"{path} is not a profile: {error}", _EXAMPLE) from None


def _setting(key: str, value: object) -> tuple[str, Any]:
    if (name := key.lower()) not in _READERS:
        raise ValueError(f"it has an unknown setting, {key}; there are {', '.join(_READERS)}")
    try:
        return name, _READERS[name](value)
    except ValueError as error:
        raise ValueError(f"in {key}, {error}") from None


def _backend(value: object) -> str:
    if (backend := str(value).strip().lower()) != TUNED:
        for cipher in "aes", "des":  # Or a run would stop at its first job over the other.
            _native.resolve(cipher, backend)
    return backend


def _share(share: object) -> float:
    if isinstance(share, bool) or not isinstance(share, int | float):
        raise ValueError(f"a CPU share is a number, and {share!r} is not")
    if not MIN_SHARE <= share <= 1:
        raise ValueError(f"the CPU share {share} is outside {MIN_SHARE} to 1")
    return float(share)


def link_rate(value: object) -> int:
    if not MIN_RATE <= (rate := parse_rate(str(value))) <= MAX_RATE:
        raise ValueError(f"the link rate {value!r} is outside 10 kb/s to 100 Tb/s")
    return rate


def _one_link(value: object) -> int:
    if isinstance(value, list):
        raise ValueError("the coordinator has one rate; give the workers' list as worker_link")
    return link_rate(value)


def _latency(value: object) -> float:
    if (seconds := parse_time(str(value))) > MAX_LATENCY:
        raise ValueError(f"{value!r} is over the limit of {MAX_LATENCY:g} s")
    return seconds


def _speed(value: object) -> float:
    if not 10**3 <= (speed := parse_speed(str(value))) <= 10**13:
        raise ValueError(f"the speed {value!r} is outside 1 kB/s to 10 TB/s")
    return speed


def _each(read: Callable[[object], T]) -> Callable[[object], tuple[T, ...]]:
    def read_each(value: object) -> tuple[T, ...]:
        if value == []:
            raise ValueError("the list is empty")
        return tuple(map(read, value if isinstance(value, list) else [value]))

    return read_each


_READERS: dict[str, Callable[[object], object]] = {
    "backend": _backend,
    "cpu_share": _each(_share),
    "des_cpu_share": _each(_share),
    "link": _one_link,
    "worker_link": _each(link_rate),
    "latency": _latency,
    "kernel_speed": _speed,
}

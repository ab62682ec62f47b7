"""A profile says what kind of machines and network an experiment runs on."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from ...common import _native
from ...common.errors import CounterchainError, trying_to

TUNED = "tuned"
"""Stands for the fastest back end of whichever machine runs the task."""
TEXTBOOK = "textbook"
"""The back end that stands in for the papers' software."""

MIN_CPU_SHARE = 0.001
_SHIPPED = Path(__file__).parent
_UNITS = {"k": 10**3, "m": 10**6, "g": 10**9}
_EXAMPLE = (
    'a profile has three lines, such as backend = "textbook", cpu_share = 0.05, link = "1gbit"'
)


@dataclass(frozen=True)
class Profile:
    name: str
    backend: str
    cpu_share: float
    """The part of a real core's speed that each worker appears to have."""
    des_cpu_share: float
    link: int
    """The rate to which containers shape their links, in bits a second."""

    def share(self, cipher: str) -> float:
        return self.des_cpu_share if cipher == "des" else self.cpu_share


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
        return _checked(path.stem, fields)
    except ValueError as error:
        raise CounterchainError(f"{path} is not a profile: {error}", _EXAMPLE) from None


def _checked(name: str, fields: dict[str, object]) -> Profile:
    wanted = {"backend", "cpu_share", "link"}
    if unknown := fields.keys() - wanted - {"des_cpu_share"}:
        raise ValueError(f"it has an unknown setting, {min(unknown)}")
    if absent := wanted - fields.keys():
        raise ValueError(f"it lacks {min(absent)}")
    backend = str(fields["backend"]).strip().lower()
    if backend != TUNED:
        for cipher in "aes", "des":  # Or a run would stop at its first job over the other.
            _native.resolve(cipher, backend)
    share = _share(fields["cpu_share"])
    des_share = _share(fields.get("des_cpu_share", share))
    return Profile(name, backend, share, des_share, parse_rate(str(fields["link"])))


def _share(share: object) -> float:
    if isinstance(share, bool) or not isinstance(share, int | float):
        raise ValueError(f"a CPU share is a number, and {share!r} is not")
    if not MIN_CPU_SHARE <= share <= 1:
        raise ValueError(f"the CPU share {share} is outside {MIN_CPU_SHARE} to 1")
    return float(share)


def parse_rate(text: str) -> int:
    """Bits a second, from a rate such as `100mbit` or `1 Gb/s`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgKMG])(?:(?i:bit(?:/s)?)|b/s)", text.strip())
    if not match or not (rate := round(float(match[1]) * _UNITS[match[2].lower()])):
        raise ValueError(f"{text!r} is not a link rate such as 100mbit or 1gbit")
    return rate


def rate_text(bits: float) -> str:
    return f"{bits / 1e9:.3g} Gb/s" if bits >= 999.5e6 else f"{bits / 1e6:.3g} Mb/s"

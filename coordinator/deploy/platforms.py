"""What a host can run, in terms of wheel tags."""

import re
from dataclasses import dataclass
from typing import Any, Self

from packaging import tags


@dataclass(frozen=True)
class Platform:
    system: str
    machine: str
    python: tuple[int, int]
    libc: str
    release: tuple[int, int]
    """Of glibc, or of macOS."""

    @classmethod
    def from_description(cls, description: dict[str, Any]) -> Self:
        """From the agent's `describe`."""
        major, minor, *_ = [*map(int, re.findall(r"\d+", description["release"])), 0, 0]
        # Python cannot always identify musl, which is the other libc that has wheels.
        libc = (
            "musl"
            if description["system"] == "Linux" and description["libc"] != "glibc"
            else description["libc"]
        )
        return cls(
            description["system"],
            description["machine"],
            tuple(description["python"]),
            libc,
            (major, minor),
        )

    def __str__(self) -> str:
        release = "{}.{}".format(*self.release)
        base = {"glibc": f"glibc {release}", "musl": "musl"}.get(self.libc, f"release {release}")
        return f"{self.system} on {self.machine} with {base} and Python {self.python_version}"

    @property
    def python_version(self) -> str:
        return "{}.{}".format(*self.python)

    def portable_platforms(self) -> list[str]:
        """Platform tags that promise to need nothing but the base system, newest first."""
        if self.system == "Darwin":
            return list(tags.mac_platforms(self.release, self.machine))
        if self.libc == "glibc":
            names = [f"manylinux_2_{minor}" for minor in range(self.release[1], 4, -1)]
            names += ["manylinux2014"] * ("manylinux_2_17" in names)
            return [f"{name}_{self.machine}" for name in names]
        if self.libc == "musl":
            return [f"musllinux_1_{minor}_{self.machine}" for minor in (2, 1)]
        return []

    def tags(self, *more_platforms: str) -> frozenset[tags.Tag]:
        # Given no platforms, `packaging` would fall back on the coordinator's.
        platforms = [*self.portable_platforms(), *more_platforms, "any"]
        interpreter = "cp{}{}".format(*self.python)
        return frozenset(
            (
                *tags.cpython_tags(self.python, [interpreter], platforms),
                *tags.compatible_tags(self.python, interpreter, platforms),
            )
        )

"""The record of a run: what was asked for, on which machines, and what happened on the way."""

import os
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import zmq

from ...common import _native
from ...common.errors import CounterchainError
from ...common.platform.machine import core_count
from ..links import Links
from ..profiles import Profile, rate_text

FORMAT = 1
LINK_VARIABLE = "COUNTERCHAIN_LINK"


@dataclass(frozen=True)
class Network:
    kind: str
    """`shaped`, `unshaped` (one machine's own memory) or `real`."""
    rate: int | None = None
    """Bits a second, if shaped."""

    @classmethod
    def current(cls, real_hosts: bool) -> "Network":
        """Only a container's entry point can shape a link, and it says so in the environment."""
        setting = os.environ.get(LINK_VARIABLE, "").strip().lower()
        if not real_hosts or setting == "unshaped":
            return cls("unshaped")
        if not setting:
            return cls("real")
        if not setting.isdecimal() or not int(setting):
            raise CounterchainError(
                f"{LINK_VARIABLE} is {setting!r}",
                "set it to bits a second or to unshaped, or unset it",
            )
        return cls("shaped", int(setting))

    def __str__(self) -> str:
        return f"links shaped to {rate_text(self.rate)}" if self.rate else f"{self.kind} links"


@dataclass(frozen=True)
class Machine:
    """The one that coordinates."""

    cpu: str
    cores: int
    system: str
    backends: tuple[str, ...]
    versions: dict[str, str]

    @classmethod
    def this(cls) -> "Machine":
        versions = {name: version(name) for name in ("counterchain", "cryptography", "pyzmq")}
        versions |= {"libzmq": zmq.zmq_version(), "Python": platform.python_version()}
        system = f"{platform.system()} {platform.release()} {platform.machine()}"
        return cls(_cpu_name(), core_count(), system, tuple(_native.backends()), versions)


@dataclass(frozen=True)
class Conditions:
    """Samples may stand side by side only if all of this is equal."""

    profile: Profile
    quick: bool
    network: Network
    workers: int
    hosts: tuple[str, ...]
    """The workers' names in the cluster file. Local workers have none."""
    machine: Machine
    options: dict[str, str]

    def __str__(self) -> str:
        form = "quick" if self.quick else "full"
        return f"{form} run, profile {self.profile.name}, {self.workers} workers, {self.network}"


@dataclass(frozen=True)
class Worker:
    name: str
    host: int
    """Workers with the same number share a machine's cores."""
    cores: int
    backends: tuple[str, ...]
    version: str


@dataclass(frozen=True, kw_only=True)
class Run:
    format: int = FORMAT
    conditions: Conditions
    seed: int
    started: str
    finished: bool = False
    workers: tuple[Worker, ...] = ()
    links: Links | None = None
    events: tuple[str, ...] = ()
    """Lost workers, resumptions and whatever was left out, each with its time."""


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def _cpu_name() -> str:
    with suppress(OSError):
        if model := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M):
            return model[1]
    return platform.processor() or platform.machine()

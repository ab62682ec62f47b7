"""The record of a run: what was asked for, on which machines, and what happened on the way."""

import os
import platform
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version

import zmq

from ...common import _native
from ...common.errors import CounterchainError
from ...common.platform.machine import core_count, cpu_name
from ..profiles import Profile, rate_text
from .links import Links

FORMAT = 2
LINK_VARIABLE = "COUNTERCHAIN_LINK"


@dataclass(frozen=True)
class Network:
    kind: str
    """`real`, `shaped` (by the system), `emulated` (by the coordinator) or `unshaped` (memory)."""
    rate: int | None = None
    """Bits a second, if shaped."""
    emulated: str = ""
    """The profile's links in words, if they are emulated."""

    @classmethod
    def current(cls, real_hosts: bool, profile: Profile) -> "Network":
        """Hosts keep their own links, unless the environment says what became of those."""
        setting = os.environ.get(LINK_VARIABLE, "").strip().lower() if real_hosts else "emulated"
        if setting == "emulated" and profile.shapes_links:
            return cls("emulated", emulated=profile.links_text)
        if setting in ("emulated", "unshaped"):
            return cls("unshaped")
        if not setting:
            return cls("real")
        if not setting.isdecimal() or not int(setting):
            raise CounterchainError(
                f"{LINK_VARIABLE} is {setting!r}",
                "set it to bits a second, to unshaped or to emulated, or unset it",
            )
        return cls("shaped", int(setting))

    def __str__(self) -> str:
        if self.emulated:
            return f"emulated links ({self.emulated})"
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
        return cls(cpu_name(), core_count(), system, tuple(_native.backends()), versions)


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
    samples: int | None = None
    """How many it took, once finished. Version 1 did not count them."""
    workers: tuple[Worker, ...] = ()
    links: Links | None = None
    events: tuple[str, ...] = ()
    """Lost workers, resumptions and whatever was left out, each with its time."""

    @property
    def machines(self) -> int:
        """How many the workers are on."""
        return len({worker.host for worker in self.workers})


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")

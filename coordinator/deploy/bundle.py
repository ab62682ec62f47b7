"""The wheels that a worker needs on one platform."""

import hashlib
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from ...common.errors import CounterchainError, trying_to
from ...common.version import VERSION
from . import wheels
from .platforms import Platform
from .wheels import Wheel

_RELEASED = {"manylinux2014_x86_64", "manylinux2014_aarch64", "macosx_11_0_arm64"}
"""The platforms of hosts that `make wheels` builds for."""


@dataclass(frozen=True)
class Bundle:
    wheels: tuple[Wheel, ...]

    @property
    def data(self) -> bytes:
        return b"".join(wheel.data for wheel in self.wheels)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:16]


class Bundler:
    """Makes one bundle for each platform, however many threads ask.

    A package comes from this installation if the host can run that, else from the user's
    `wheel_folder`, else from the package index.
    """

    def __init__(self, wheel_folder: Path | None, with_s3: bool = False) -> None:
        self._requires = wheels.WORKER_REQUIRES + wheels.S3_REQUIRES * with_s3
        self._folder = wheel_folder
        self._bundles: dict[Platform, Bundle | CounterchainError] = {}
        self._lock = threading.Lock()

    def bundle_for(self, host: Platform) -> Bundle:
        with self._lock:
            if host not in self._bundles:
                try:
                    with trying_to("gather the worker's packages"):
                        self._bundles[host] = self._make(host)
                except CounterchainError as error:
                    self._bundles[host] = error
        if isinstance(bundle := self._bundles[host], CounterchainError):
            raise bundle
        return bundle

    def _make(self, host: Platform) -> Bundle:
        try:
            installed = {name: wheels.repack(name) for name in wheels.dependencies(self._requires)}
        except metadata.PackageNotFoundError as error:
            raise CounterchainError(
                f"cannot send {error.name} to the hosts: its .dist-info folder is not on sys.path",
                "install it with pip, which may be given a --target",
            ) from None
        installed["counterchain"] = wheels.worker_wheel()
        found = _compatible(self._folder, host) if self._folder else {}
        found |= {name: wheel for name, wheel in installed.items() if wheel.tags & host.tags()}
        if "counterchain" not in found:
            problem = _mismatch(host)
            if self._folder:
                problem += f", and {self._folder} has no wheel of counterchain {VERSION} for it"
            raise CounterchainError(problem, _how_to_build(host))
        if missing := sorted(installed.keys() - found.keys()):
            found |= _download(missing, host)
        return Bundle(tuple(found[name] for name in sorted(installed)))


def _compatible(folder: Path, host: Platform) -> dict[str, Wheel]:
    """Its wheels that `host` can run. A plain Linux wheel is taken to be built for it."""
    usable = host.tags(f"{host.system.lower()}_{host.machine}")
    found: dict[str, Wheel] = {}
    for path in sorted(folder.glob("*.whl"), reverse=True):
        try:
            name, version, _, tags = parse_wheel_filename(path.name)
        except InvalidWheelFilename:
            raise CounterchainError(f"{path} is not named as a wheel", "restore its name") from None
        stale = name == "counterchain" and str(version) != VERSION
        if tags & usable and not stale and name not in found:
            found[name] = Wheel(tags, path.read_bytes())
    return found


def _mismatch(host: Platform) -> str:
    """Why this build of the kernels cannot run on `host`."""
    if sys.platform == "win32":
        raise AssertionError("Windows starts no workers, and cannot import the agent")
    from . import agent

    here = Platform.from_description(agent.describe())
    if host.system != here.system:
        theirs, ours = f"runs {host.system}", here.system
    elif host.machine != here.machine:
        theirs, ours = f"has the {host.machine} architecture", here.machine
    elif host.libc != here.libc:
        theirs, ours = f"has {host.libc} as its libc", here.libc
    elif glibc := wheels.glibc_needed():
        theirs, ours = "has glibc {}.{}".format(*host.release), f"glibc {glibc} or later"
    else:
        theirs, ours = f"is {host}", str(here)
    return f"the host {theirs}, but this counterchain was built for {ours}"


def _how_to_build(host: Platform) -> str:
    if _RELEASED.intersection(host.portable_platforms()):
        return (
            "run `make wheels` in counterchain's source, which fills dist/, and add --wheels dist"
        )
    return (
        "run `pip wheel -w DIR .` in counterchain's source on one such machine that has Rust,"
        " copy DIR here, and add --wheels DIR"
    )


def _download(names: list[str], host: Platform) -> dict[str, Wheel]:
    """The versions that are installed here, as published for `host`."""
    pins = [f"{name}=={metadata.version(name)}" for name in names]
    command = [sys.executable, "-Pm", "pip", "download", "--no-deps", "--only-binary=:all:"]
    command += ["--no-input", "--retries=1", f"--python-version={host.python_version}"]
    command += [f"--platform={name}" for name in host.portable_platforms()]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, f"--dest={folder}", *pins], capture_output=True)
        found = _compatible(Path(folder), host)
    if found.keys() != set(names):
        raise CounterchainError(
            f"the host is {host}, which needs other builds of {', '.join(names)} than this"
            f" machine's (Python {sys.version_info[0]}.{sys.version_info[1]}),"
            " and pip could not download them",
            f"on such a machine run `pip download -d DIR {' '.join(pins)}`,"
            " copy DIR here, and add --wheels DIR",
        )
    return found

"""Facts about this host."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

_OWN_GROUPS = "/proc/self/cgroup"
_MOUNTS = "/proc/self/mountinfo"
_CPUS = "/proc/cpuinfo"
_SYSCTL = "/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"


def core_count() -> int:
    """The cores that this process may use, and for which it has the CPU quota."""
    if hasattr(os, "sched_getaffinity"):
        return min([len(os.sched_getaffinity(0)), *_quotas()])
    return os.cpu_count() or 1


def host_id() -> str:
    """The same for all processes and containers that share a kernel, and so share its cores."""
    try:
        return _read("/proc/sys/kernel/random/boot_id")
    except OSError:
        import socket

        return socket.gethostname()


def load_average() -> float:
    """Over a minute. Windows keeps none, so there it is the number of cores that were busy."""
    if sys.platform == "win32":
        from .windows.usage import busy_cores

        return busy_cores()
    return os.getloadavg()[0]


def cpu_name() -> str:
    import platform

    with suppress(OSError):
        if name := _cpu_name().strip():
            return name
    return platform.machine()


def _cpu_name() -> str:
    if sys.platform == "win32":
        import winreg

        place = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
            return str(winreg.QueryValueEx(key, "ProcessorNameString")[0])
    if sys.platform == "darwin":
        import subprocess

        return subprocess.run(_SYSCTL, capture_output=True, text=True, check=False).stdout
    lines = (line.partition(":") for line in reversed(_read(_CPUS).splitlines()))
    facts = {name.strip(): value.strip() for name, _, value in lines}
    if "CPU part" in facts:  # An Arm core has only its numbers.
        return f"Arm (implementer {facts.get('CPU implementer')}, part {facts['CPU part']})"
    return facts.get("model name", "")


def _quotas() -> Iterator[int]:
    """The quota of each control group that has one, rounded up to whole cores."""
    with suppress(OSError, ValueError):
        for folder, files in _cpu_groups():
            with suppress(OSError, ValueError):  # Version 2 has "max" for none, and version 1, -1.
                quota, period = " ".join(_read(f"{folder}/{name}") for name in files).split()
                if int(quota) > 0:
                    yield -(-int(quota) // int(period))


def _cpu_groups() -> Iterator[tuple[str, list[str]]]:
    """This process's group and those above it: each one's folder, and its files for a quota."""
    groups: dict[str, str] = {}
    for line in _read(_OWN_GROUPS).splitlines():
        _, controllers, path = line.split(":", 2)
        groups |= dict.fromkeys(controllers.split(","), path)
    for line in _read(_MOUNTS).splitlines():
        if " - cgroup2 " in line:
            group, files = groups.get(""), ["cpu.max"]
        elif " - cgroup " in line and "cpu" in line.split()[-1].split(","):
            group, files = groups.get("cpu"), ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container's mount often shows only its own part of the tree.
        root, folder = line.replace("\\134", "\\").split()[3:5]  # systemd's names hold backslashes.
        if group and f"{group}/".startswith(root := f"{root.rstrip('/')}/"):
            yield folder, files
            for name in filter(None, group[len(root) :].split("/")):
                yield (folder := f"{folder}/{name}"), files


def _read(path: str) -> str:
    with open(path, "rb", 0) as file:
        return os.fsdecode(file.read()).strip()

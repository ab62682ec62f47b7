"""What macOS and Arm do differently, with their calls faked as their manuals describe them."""

import os
import resource
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest
from counterchain.common.platform import affinity, limits, machine, memory


@pytest.fixture
def macos(monkeypatch):
    """It has no /proc, and no affinity."""
    real_open = os.open

    def absent(path, *arguments):
        if str(path).startswith("/proc/"):
            raise FileNotFoundError(path)
        return real_open(path, *arguments)

    for module in affinity, limits, machine, memory:
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="darwin", maxsize=sys.maxsize))
    monkeypatch.setattr(os, "open", absent)
    monkeypatch.setattr(machine, "_read", absent)
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.delattr(os, "sched_setaffinity", raising=False)


@pytest.mark.parametrize(("wanted", "allowed"), [(100, 100), (1152, 1152), (20_000, 10_240)])
def test_open_files_rise_from_256_to_the_ceiling_of_macos(macos, monkeypatch, wanted, allowed):
    limit = [256, resource.RLIM_INFINITY]

    def setrlimit(_, new):
        if new[0] > 10_240:
            raise ValueError("current limit exceeds maximum limit")
        limit[:] = new

    monkeypatch.setattr(resource, "getrlimit", lambda _: tuple(limit))
    monkeypatch.setattr(resource, "setrlimit", setrlimit)
    assert limits.allow_open_files(wanted) == allowed
    assert limit == [max(256, allowed), resource.RLIM_INFINITY]


def test_macos_counts_memory_in_bytes(macos, monkeypatch):
    monkeypatch.setattr(resource, "getrusage", lambda _: SimpleNamespace(ru_maxrss=50_000_000))
    assert memory.memory_gauge()() == 50_000_000


def test_macos_describes_itself_and_pins_nothing(macos, monkeypatch):
    def sysctl(command, **_):
        return SimpleNamespace(stdout={"machdep.cpu.brand_string": "Apple M2\n"}[command[-1]])

    monkeypatch.setattr(subprocess, "run", sysctl)
    with affinity.on_cores(1):
        facts = machine.cpu_name(), machine.core_count(), machine.host_id()
    assert facts == ("Apple M2", os.cpu_count(), socket.gethostname())
    assert affinity.separate_cores() == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /proc/cpuinfo")
@pytest.mark.parametrize(
    ("listed", "name"),
    [
        ("model\t: 85\nmodel name\t: Xeon: 6\n\nmodel name\t: other\n", "Xeon: 6"),
        ("CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n", "Arm (implementer 0x41, part 0xd0c)"),
        ("processor\t: 0\n", os.uname().machine),
    ],
)
def test_the_cpu_is_named_with_or_without_a_model_name(tmp_path, monkeypatch, listed, name):
    (tmp_path / "cpuinfo").write_text(listed)
    monkeypatch.setattr(machine, "_CPUS", tmp_path / "cpuinfo")
    assert machine.cpu_name() == name

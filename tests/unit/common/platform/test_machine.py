"""CPU quotas, in made-up trees of control groups, on a machine with 64 cores."""

import os

import pytest
from counterchain.common.platform import machine

V1 = "cgroup cgroup rw,cpu,cpuacct"
V2 = "cgroup2 cgroup2 rw,nsdelegate"


def v1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100000}


CASES = {
    "none": (64, "0::/a", "/", V2, {"a/cpu.max": "max 100000"}),
    "its own": (2, "0::/a", "/", V2, {"a/cpu.max": "200000 100000"}),
    "part of a core": (1, "0::/", "/", V2, {"cpu.max": "20000 100000"}),
    "rounded up": (3, "0::/", "/", V2, {"cpu.max": "125000 50000"}),
    "more than the cores": (64, "0::/", "/", V2, {"cpu.max": "9900000 100000"}),
    "an ancestor's": (4, "0::/a/b/c", "/", V2, {"a/cpu.max": "4 1", "a/b/c/cpu.max": "8 1"}),
    "a sibling's": (64, "0::/a", "/", V2, {"b/cpu.max": "1 1"}),
    "another part of the tree": (64, "0::/ab", "/a", V2, {"cpu.max": "1 1"}),
    "a systemd name": (2, r"0::/a\x2db", r"/a\134x2db", V2, {"cpu.max": "2 1"}),
    "garbage": (64, "0::/", "/", V2, {"cpu.max": "?"}),
    "version 1, none": (64, "3:cpu,cpuacct:/a", "/", V1, v1("a", -1)),
    "version 1": (5, "4:cpuset:/b\n3:cpu,cpuacct:/a/b", "/", V1, v1("a", 500000) | v1("b", 1)),
    "version 1, in Docker": (2, "3:cpu,cpuacct:/docker/f0", "/docker/f0", V1, v1(".", 200000)),
}


@pytest.fixture(autouse=True)
def proc(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(machine, "_MOUNTS", tmp_path / "mountinfo")


@pytest.mark.parametrize("case", CASES)
def test_cores_follow_the_quota(tmp_path, case):
    cores, groups, root, kind, files = CASES[case]
    (tmp_path / "cgroup").write_text(f"{groups}\n")
    mounts = f"1 0 8:1 / / rw - ext4 /dev/sda rw\n2 1 0:3 {root} {tmp_path} rw shared:9 - {kind}\n"
    (tmp_path / "mountinfo").write_text(mounts)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert machine.core_count() == cores


def test_without_proc_there_is_no_quota():
    assert machine.core_count() == 64

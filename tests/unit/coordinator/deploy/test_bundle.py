"""The wheels that `cluster start` sends."""

import io
import subprocess
import sys
import zipfile

import pytest
from counterchain.common.errors import CounterchainError
from counterchain.common.version import VERSION
from counterchain.coordinator.deploy import agent, wheels
from counterchain.coordinator.deploy.bundle import Bundler
from counterchain.coordinator.deploy.platforms import Platform
from packaging.tags import parse_tag

OTHER_PLATFORM = Platform("Linux", "riscv64", (3, 13), "glibc", (2, 39))
X86_WHEEL = wheels.Wheel(parse_tag("cp311-abi3-manylinux_2_17_x86_64"), b"")


@pytest.fixture(autouse=True)
def no_package_index(monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")


def test_a_worker_runs_from_the_bundle_alone(tmp_path):
    bundle = Bundler(None).bundle_for(Platform.from_description(agent.describe()))
    for wheel in bundle.wheels:
        zipfile.ZipFile(io.BytesIO(wheel.data)).extractall(tmp_path)
    worker = [sys.executable, "-ES", "-m", "counterchain.worker", "--version"]
    assert VERSION in subprocess.check_output(worker, cwd=tmp_path, text=True)
    assert {path.name for path in (tmp_path / "counterchain").iterdir()} == {"common", "worker"}
    assert not (tmp_path / "matplotlib").exists()


def test_extra_wheels_are_chosen_by_their_tags(tmp_path):
    def add(*names):
        for name in names:
            (tmp_path / f"{name}.whl").write_text(name)

    add("counterchain-0.0.1-cp311-abi3-linux_riscv64")
    with pytest.raises(CounterchainError, match="riscv64 architecture"):
        Bundler(tmp_path).bundle_for(OTHER_PLATFORM)

    compatible = [
        f"counterchain-{VERSION}-cp311-abi3-linux_riscv64",
        "cffi-2-cp313-cp313-manylinux_2_39_riscv64",
        "cryptography-50-cp311-abi3-manylinux_2_31_riscv64",
        "pyzmq-27-cp312-abi3-manylinux_2_31_riscv64",
    ]
    add(*compatible, "msgpack-1-cp312-cp312-linux_riscv64")
    add("msgpack-1-cp313-cp313-manylinux_2_40_riscv64")
    with pytest.raises(CounterchainError, match="other builds of msgpack than"):
        Bundler(tmp_path).bundle_for(OTHER_PLATFORM)

    compatible.append("msgpack-1-cp313-cp313-linux_riscv64")
    add(compatible[-1])
    chosen = [wheel.data for wheel in Bundler(tmp_path).bundle_for(OTHER_PLATFORM).wheels]
    assert {data.decode() for data in chosen if not data.startswith(b"PK")} == set(compatible)


@pytest.mark.parametrize(
    ("host", "command"),
    [
        (Platform("Linux", "aarch64", (3, 11), "glibc", (2, 17)), "make wheels"),
        (Platform("Darwin", "arm64", (3, 12), "", (14, 5)), "make wheels"),
        (Platform("Linux", "aarch64", (3, 11), "glibc", (2, 16)), "pip wheel"),
        (Platform("Linux", "aarch64", (3, 11), "musl", (0, 0)), "pip wheel"),
        (OTHER_PLATFORM, "pip wheel"),
    ],
)
def test_a_missing_wheel_comes_with_the_command_that_builds_it(
    tmp_path, monkeypatch, host, command
):
    monkeypatch.setattr(wheels, "worker_wheel", lambda: X86_WHEEL)
    (tmp_path / "counterchain-0.0.1-cp311-abi3-manylinux2014_aarch64.whl").touch()
    with pytest.raises(CounterchainError, match=f"no wheel of counterchain {VERSION}") as caught:
        Bundler(tmp_path).bundle_for(host)
    assert command in caught.value.hint


def test_a_package_without_its_metadata_is_named(monkeypatch):
    monkeypatch.setattr(sys, "path", [path for path in sys.path if "site-packages" not in path])
    with pytest.raises(CounterchainError, match="cannot send click to the hosts"):
        Bundler(None).bundle_for(OTHER_PLATFORM)

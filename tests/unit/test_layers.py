"""Imports point one way, the three questions stay apart, and everyday commands load little."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import counterchain
import pytest
from counterchain.coordinator import hooks
from counterchain.coordinator.hooks import clusters, disks, folders, simulation

ROOT = Path(__file__).parents[2]
MAY_IMPORT = {
    "api": {"coordinator", "common"},
    "common": {"common"},
    "worker": {"worker", "common"},
    "coordinator": {"coordinator", "common"},
    "experiments": {"experiments", "coordinator", "common"},
}


EXECUTORS = [f"{name}.py" for name in ("executor", "threads", "remote", "dispatcher", "failures")]
EXECUTORS += ["scheduling", "transports"]
KNOWS_NOTHING_OF = {
    "common/modes": ("common.storage", "common.protocol", "common.formats"),
    "common/formats": ("common.storage", "common.tasks"),
    "common/storage": ("common.modes", "common.formats", "common.kernels", "common.tasks"),
    "common/kernels.py": ("common.tasks", "common.storage"),
} | {f"coordinator/runtime/{name}": ("common.modes", "common.formats") for name in EXECUTORS}


def files_of(place):
    files = [ROOT / place] if place.endswith(".py") else list((ROOT / place).rglob("*.py"))
    assert files
    return files


def imports_in(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def package_of(path):
    return ".".join(["counterchain", *path.relative_to(ROOT).parent.parts]).removesuffix(".api")


def imports_of(place):
    """Yield each file under a folder with each dotted name that it imports."""
    for path in files_of(place):
        yield from ((path, name) for name in imports_in(path.read_text(), package_of(path)))


def documented_hooks():
    table = (ROOT / "docs/extending.md").read_text().partition("## Hooks")[2]
    return {
        f"counterchain.coordinator.{module}.{name}"
        for module, names in re.findall(r"^\| `([\w.]+)` \|(.*?)\|", table, re.MULTILINE)
        for name in re.findall(r"`(\w+)`", names)
    }


def ways_around_the_api(source, package):
    """The coordinator's internals that a source imports, and the private names that it touches."""
    allowed = documented_hooks() | {
        f"counterchain.coordinator.{name}" for name in (*counterchain.__all__, "open")
    }
    found = [
        name
        for name in imports_in(source, package)
        if name.startswith("counterchain.coordinator")
        and name not in allowed
        and not name.startswith(f"{package}.")
    ]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and re.match(r"_[a-z]", node.attr):
            own = isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")
            if not own and node.attr not in ("_asdict", "_fields", "_replace", "_exit"):
                found.append(node.attr)
    return found


@pytest.mark.parametrize("place", ["coordinator/cli", "experiments", "docker"])
def test_commands_and_laboratory_use_the_api_and_documented_hooks(place):
    found = {
        path: ways_around_the_api(path.read_text(), package_of(path)) for path in files_of(place)
    }
    entry_point = ["counterchain.coordinator.cli"] if place == "docker" else None
    assert {path: names for path, names in found.items() if names and names != entry_point} == {}


@pytest.mark.parametrize(
    "source",
    [
        "from ..runtime.runner import Runner",
        "from .. import runtime",
        "from ..hooks import Runner",
        "import counterchain.coordinator.api",
        "coordinator._runner.start()",
    ],
)
def test_a_way_around_the_api_is_found(source):
    assert ways_around_the_api(source, "counterchain.coordinator.cli")


def test_every_hook_is_documented():
    modules = hooks, clusters, disks, folders, simulation
    offered = {f"{it.__name__}.{name}" for it in modules for name in it.__all__}
    assert offered == {name for name in documented_hooks() if ".hooks." in name}


@pytest.mark.parametrize("place", KNOWS_NOTHING_OF)
def test_meaning_storage_and_executors_stay_apart(place):
    forbidden = tuple(f"counterchain.{name}" for name in KNOWS_NOTHING_OF[place])
    assert [(path, name) for path, name in imports_of(place) if name.startswith(forbidden)] == []


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_point_one_way(folder):
    ours = [(path, name) for path, name in imports_of(folder) if name.startswith("counterchain.")]
    assert ours
    assert [
        (path, name) for path, name in ours if name.split(".")[1] not in MAY_IMPORT[folder]
    ] == []


SYSTEM_SPECIFIC = re.compile(
    r"(_winapi|ctypes|fcntl|grp|msvcrt|pty|pwd|resource|termios|tty|winreg)\b|dir_fd$"
    r"|sys\.platform|signal\.(pthread_|SIG(?!INT|TERM|_))|socket\.AF_UNIX"
    r"|counterchain\.common\.platform\.(posix|windows)\b"
    r"|os\.(name$|O_(?!RDONLY|WRONLY|APPEND|EXCL)|p(read|write|osix_)|(read|write)v|f?(data)?sync"
    r"|f?chown|fchmod|f?statvfs|\w+xattr|sched_|(get|set)e?[ugsp]+(id|grp)$(?<!getpid)|killpg|fork"
    r"|register_at_fork|sysconf|uname|wait[34]|nice|copy_file_range|set_blocking|getloadavg)"
)
ONE_SYSTEM = (
    "common/platform/",
    "coordinator/deploy/agent.py",  # It runs alone on a cluster's hosts.
    "coordinator/deploy/bundle.py",  # It imports that, and must tell mypy where.
    "experiments/bench/",  # Only Linux runs it.
)


def system_specific(source, package):
    names = list(imports_in(source, package))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            if node.value.id in ("os", "sys", "signal", "socket"):
                names.append(f"{node.value.id}.{node.attr}")
        elif isinstance(node, ast.keyword) and node.arg and node.arg.endswith("dir_fd"):
            names.append("dir_fd")
    return [name for name in names if SYSTEM_SPECIFIC.match(name)]


def test_system_calls_stay_in_the_platform_layer():
    assert [
        (path, name)
        for folder in MAY_IMPORT
        for path in files_of(folder)
        if not path.relative_to(ROOT).as_posix().startswith(ONE_SYSTEM)
        for name in system_specific(path.read_text(), package_of(path))
    ] == []


@pytest.mark.parametrize(
    "source",
    [
        "import fcntl",
        "from ctypes.wintypes import BOOL",
        "from os import pread",
        "from ..platform.windows import api",
        "sys.platform == 'linux'",
        "os.geteuid()",
        "os.O_NOFOLLOW",
        "os.stat(name, dir_fd=fd)",
        "signal.SIGHUP",
    ],
)
def test_a_system_call_outside_the_platform_layer_is_found(source):
    assert system_specific(source, "counterchain.common.storage")


def test_the_scheduler_does_no_io():
    used = {name.split(".")[0] for _, name in imports_of("coordinator/runtime/scheduling")}
    assert used
    assert not used & {"os", "random", "socket", "threading", "time", "zmq"}


def test_unsafe_stays_in_the_lowest_layer():
    source = ROOT / "kernels" / "src"
    using = [p for p in source.rglob("*.rs") if re.search(r"\bunsafe (\{|fn|impl)", p.read_text())]
    assert {path.relative_to(source).parts[0] for path in using} == {"low"}


def test_encrypt_loads_no_cluster_or_laboratory(key_file):
    program = (
        "import sys; from counterchain.coordinator.cli import main;"
        "main(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    arguments = ["encrypt", "-k", key_file, "-o", key_file.with_name("out")]
    printed = subprocess.check_output([sys.executable, "-c", program, *arguments], input=b"x")
    loaded = set(printed.decode().split())
    assert "counterchain.common._native" in loaded
    assert not loaded & {"zmq", "msgpack", "matplotlib", "distributed", "counterchain.experiments"}
    assert not loaded & {"cryptography", "counterchain.common.modes.registry", "unicodedata"}


def test_a_worker_loads_no_coordinator():
    program = "import sys, counterchain.worker.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "counterchain.worker.server" in loaded
    assert "counterchain.coordinator" not in loaded

"""Imports point one way, and everyday commands load only what they use."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MAY_IMPORT = {
    "common": {"common"},
    "worker": {"worker", "common"},
    "coordinator": {"coordinator", "common"},
    "experiments": {"experiments", "coordinator", "common"},
}


def imports_of(folder):
    """Yield each file under a folder with each dotted name that it imports."""
    for path in (ROOT / folder).rglob("*.py"):
        package = ".".join(["counterchain", *path.relative_to(ROOT).parent.parts])
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from ((path, f"{module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_point_one_way(folder):
    ours = [(path, name) for path, name in imports_of(folder) if name.startswith("counterchain.")]
    assert ours
    assert [
        (path, name) for path, name in ours if name.split(".")[1] not in MAY_IMPORT[folder]
    ] == []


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

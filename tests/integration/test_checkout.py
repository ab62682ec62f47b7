"""Git on Windows turns LF into CRLF unless told otherwise, and shells cannot read that."""

import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from support.hosts import free_ports

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_autocrlf_changes_no_file(tmp_path):
    for name in "docker", ".ci", "tests/fixtures", "tests/system":
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ".gitattributes", "Makefile", "Dockerfile":
        shutil.copy(ROOT / name, tmp_path)
    files = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    for step in "init", "add --force .", "checkout-index --all --prefix=checkout/":
        git = ["git", "-c", "core.autocrlf=true", *step.split()]
        subprocess.run(git, cwd=tmp_path, check=True, capture_output=True)
    checkout = tmp_path / "checkout"
    assert [it for it in files if (checkout / it).read_bytes() != (ROOT / it).read_bytes()] == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_health_check_works_however_it_was_saved(tmp_path, newline):
    (port,) = free_ports(1)
    text = (ROOT / "docker/healthcheck.sh").read_text()
    script = tmp_path / "healthcheck.sh"
    moved = text.replace("7700", str(port)).replace("/run/counterchain", str(tmp_path))
    script.write_text(moved, newline=newline)
    assert subprocess.run(["bash", script], capture_output=True).returncode == 1
    with socket.create_server(("127.0.0.1", port)):
        healthy = subprocess.run(["bash", script], capture_output=True)
    assert (healthy.returncode, healthy.stderr) == (0, b"")
    assert (tmp_path / "was-healthy").exists()

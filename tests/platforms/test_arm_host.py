"""`cluster start` from x86 sets up an Arm host: a real sshd, whose python3 runs under qemu."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from platforms import machines
from support.commands import command, fail, run
from support.hosts import free_ports


@pytest.fixture
def arm_host(tmp_path, monkeypatch):
    """The option that selects a cluster of that host. ssh reaches its sshd through a pipe."""
    python = machines.run(machines.ARM, "-c", "import sys; print(sys.executable)").decode().strip()
    for name in "host_key", "user_key":
        subprocess.run(["ssh-keygen", "-qted25519", "-N", "", "-f", tmp_path / name], check=True)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    (tmp_path / "sshd_config").write_text(f"""
        HostKey {tmp_path}/host_key
        AuthorizedKeysFile {tmp_path}/user_key.pub
        StrictModes no
        SetEnv HOME={tmp_path} PATH={Path(python).parent}:/usr/bin:/bin
    """)
    (tmp_path / "ssh_config").write_text(f"""
        ProxyCommand /usr/sbin/sshd -i -f {tmp_path}/sshd_config
        IdentityFile {tmp_path}/user_key
        UserKnownHostsFile {tmp_path}/known_hosts
        StrictHostKeyChecking accept-new
        KexAlgorithms curve25519-sha256
    """)
    ssh = tmp_path / "ssh"
    ssh.write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {tmp_path}/ssh_config "$@"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    run("cluster", "init", tmp_path / "lab", f"--host=127.0.0.1:{free_ports(1)[0]}")
    cluster = f"--cluster={tmp_path}/lab/cluster.toml"
    yield cluster
    subprocess.run(command("cluster", "stop", cluster), capture_output=True)


@pytest.mark.timeout(1500)
def test_an_arm_host_is_set_up_from_its_wheel(arm_host, key_file):
    said = fail("cluster", "start", arm_host)
    assert "has the aarch64 architecture" in said
    assert "make wheels" in said

    run("cluster", "start", arm_host, "--wheels", machines.ROOT / "dist")
    [worker] = json.loads(run("cluster", "status", "--json", arm_host).stdout)["workers"]
    assert worker["backends"][0] == "armv8"

    plaintext = os.urandom(1 << 20)
    sealed = run("encrypt", "-k", key_file, "-v", arm_host, input=plaintext, patient=True)
    assert f"{worker['name']} did".encode() in sealed.stderr
    assert run("decrypt", "-k", key_file, input=sealed.stdout).stdout == plaintext
    assert b" stopped" in run("cluster", "stop", arm_host).stderr

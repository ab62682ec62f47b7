"""Names through the system's resolver, on a private network with its own /etc/hosts."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from counterchain.common.formats.cluster_file import create_cluster
from support.commands import SCRIPTS, command

SETTINGS = {
    "hosts": "::1 six both\n127.0.0.1 both\n",
    "nsswitch.conf": "hosts: files dns\n",
    "resolv.conf": "nameserver 127.0.0.1\noptions timeout:30 attempts:5\n",
}
MUTE_NAME_SERVER = """
import socket, sys
server = socket.socket(type=socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
print("listening", file=sys.stderr)
sys.stdin.read()
"""


@contextmanager
def serving(arguments, greeting):
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert (line := process.stderr.readline()).startswith(greeting), line
            yield process
        finally:
            process.kill()


@pytest.fixture
def inside(tmp_path):
    """The start of a command that runs on a network whose name server never answers."""
    steps = ["ip link set lo up"]
    for name, text in SETTINGS.items():
        (tmp_path / name).write_text(text)
        steps.append(f"mount --bind {tmp_path / name} /etc/{name}")
    script = " && ".join([*steps, 'exec "$0" -c "$1"'])
    unshare = ["unshare", "--mount", "--net", "sh", "-c", script, sys.executable, MUTE_NAME_SERVER]
    with serving(unshare, b"listening") as server:
        yield ["nsenter", f"--target={server.pid}", "--mount", "--net"]


def test_ipv6_names_work_and_a_slow_one_is_not_waited_for(inside, tmp_path, key_file):
    listening = {"six:7701": "six:7701", "both:7702": "[::1]:7702", "both:7703": "both:7703"}
    cluster = create_cluster(tmp_path, ["slow.test", *listening])

    def run(*arguments):
        arguments = [*inside, *command(*arguments, "--cluster", cluster.path)]
        return subprocess.run(arguments, input=b"plain", capture_output=True, timeout=60)

    with ExitStack() as stack:
        for address in listening.values():
            worker = [*inside, SCRIPTS / "counterchain-worker", "--key", cluster.worker_key_path]
            stack.enter_context(serving([*worker, "--listen", address], b"counterchain-worker"))
        job, status = run("encrypt", "-k", key_file), run("cluster", "status", "--json")
    assert job.returncode == 0
    assert b"(tcp://slow.test:7700) does not resolve" in job.stderr
    states = [worker["state"] for worker in json.loads(status.stdout)["workers"]]
    assert states == ["unreachable", "up", "up", "up"]

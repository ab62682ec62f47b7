"""Commands where the system refuses threads, as under `ulimit -u` or a container's pids limit."""

import os
import subprocess
from pathlib import Path

import pytest
from support.commands import command, run
from support.vectors import message

DATA = message(9 << 20)


@pytest.fixture(autouse=True)
def here(tmp_path, key_file, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(DATA)
    Path("words").write_text("open sesame")


def limited(arguments, allowed=0, prefix=""):
    refuse = f"-e trace=/^clone -e inject=/^clone:error=EAGAIN:when={allowed + 1}+"
    line = [*f"{prefix} strace -f -o /dev/null {refuse}".split(), *command(*arguments.split())]
    return subprocess.run([*line, "plain", "-o", "out"], capture_output=True, text=True)


@pytest.mark.parametrize(("threads", "allowed"), [(2, 0), (4, 0), (4, 1)])
def test_a_job_does_without(threads, allowed):
    result = limited(f"encrypt -k my.key --threads {threads}", allowed)
    assert (result.returncode, result.stderr) == (0, "")
    run("verify", "-k", "my.key", "out", "--against", "plain")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_a_passphrase_names_the_cause_and_its_hint_works():
    arguments = "encrypt --passphrase-file words"
    result = limited(arguments)
    assert (result.returncode, os.path.exists("out")) == (1, False)
    assert "needs a thread" in result.stderr and "taskset" in result.stderr
    assert limited(arguments, prefix=f"taskset -c {min(os.sched_getaffinity(0))}").returncode == 0
    run("verify", "--passphrase-file", "words", "out", "--against", "plain")


def test_a_kernel_with_a_thread_of_its_own_names_the_cause():
    options = f"--key-file my.key --iv-hex {'00' * 16} --buffer-size 4096"
    result = limited(f"raw encrypt --mode xe-ofb {options}")
    assert (result.returncode, os.path.exists("out")) == (1, False)
    assert result.stderr.startswith("error: the kernel xe-ofb-threads needs a thread")

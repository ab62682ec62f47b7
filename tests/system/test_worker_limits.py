"""Workers and their coordinators, short of threads or of room in TMPDIR. It needs root."""

import os
import subprocess
import tempfile
from itertools import count

import pytest
from support.commands import SCRIPTS, command, run
from support.hosts import Hosts
from support.jobs import check_job, connect

PLAINTEXT = os.urandom(3 << 20)
NO_THREADS = b"needs a thread, and the system refuses to start one"

_users = count(2_000_000 + 100 * (os.getpid() % 10_000))


def limited_to(threads):
    """The limit counts all of a user's threads and spares root, so each command gets a new user."""
    caps = "--inh-caps=+dac_override", "--ambient-caps=+dac_override"
    return ["setpriv", f"--reuid={next(_users)}", *caps, "prlimit", f"--nproc={threads}"]


def encrypt(prefix, key_file, *options, **more):
    """What it said, if it failed tidily. If it succeeded, the bytes must be right."""
    arguments = [*prefix, *command("encrypt", "-k", key_file, *options)]
    done = subprocess.run(arguments, input=PLAINTEXT, capture_output=True, **more)
    assert all(
        line.startswith((b"error: ", b"hint: ", b"warning: ", b"  worker "))
        for line in done.stderr.splitlines()
    ), done.stderr.decode()
    if done.returncode:
        assert done.returncode == 1
        return done.stderr
    assert run("decrypt", "-k", key_file, input=done.stdout).stdout == PLAINTEXT
    return None


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with Hosts(tmp_path_factory.mktemp("hosts"), 2, "--threads=1") as hosts:
        yield hosts


@pytest.mark.parametrize("threads", [1, 2, 3, 6, 12])
def test_local_workers_without_their_threads_name_the_cause(key_file, threads):
    assert NO_THREADS in encrypt(limited_to(threads), key_file, "--workers=2")


@pytest.mark.parametrize("threads", [13, 17, 19, 23])
def test_local_workers_make_do_with_few_threads(key_file, threads):
    assert not encrypt(limited_to(threads), key_file, "--workers=2")


@pytest.mark.parametrize(("threads", "enough"), [(1, False), (2, False), (3, True), (7, True)])
def test_a_cluster_is_used_or_the_cause_is_named(hosts, key_file, threads, enough):
    said = encrypt(limited_to(threads), key_file, "--cluster", hosts.cluster_file)
    assert not said if enough else NO_THREADS in said
    status = command("cluster", "status", "--cluster", hosts.cluster_file)
    done = subprocess.run([*limited_to(threads), *status], capture_output=True)
    assert (done.returncode, NO_THREADS in done.stderr) == ((0, False) if enough else (1, True))


def test_ssh_without_a_process_names_the_cause(hosts, tmp_path):
    for verb in ["init", tmp_path, "--host=127.0.0.1"], ["stop", "--cluster", hosts.cluster_file]:
        done = subprocess.run([*limited_to(1), *command("cluster", *verb)], capture_output=True)
        assert done.stderr.startswith(b"error: ssh " + NO_THREADS)


@pytest.mark.parametrize(("threads", "cores"), [(1, 0), (4, 0), (5, 1), (7, 3), (15, 8)])
def test_a_worker_runs_on_the_threads_that_it_can_get(tmp_path, threads, cores):
    hosts = Hosts(tmp_path, 1)
    worker = [*limited_to(threads), SCRIPTS / "counterchain-worker", "--threads=8"]
    worker += [f"--listen=127.0.0.1:{hosts.ports[0]}", f"--key={hosts.cluster.worker_key_path}"]
    with subprocess.Popen(worker, stderr=subprocess.PIPE) as process:
        try:
            if cores:
                assert process.stderr.readline().endswith(b"threads: %d\n" % cores)
                assert cores == 8 or b"warning: the system allows only" in process.stderr.readline()
                with connect(hosts.cluster_file) as cluster:
                    assert {result.attempts for result in check_job(cluster, 4 << 20)} == {1}
            else:
                assert process.wait(60) == 1
                assert NO_THREADS in process.stderr.readline()
        finally:
            process.kill()


@pytest.mark.parametrize(("options", "works"), [("ro", 1), ("nr_inodes=2", 0), ("nr_inodes=3", 1)])
def test_a_full_tmpdir_is_survived_or_named(key_file, options, works):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # pytest's are too deep for sockets.
        script = f'mount -t tmpfs -o {options} tmpfs {folder} && TMPDIR={folder} exec "$@"'
        said = encrypt(["unshare", "--mount", "sh", "-c", script, "sh"], key_file, "--workers=2")
    assert not said if works else f"its socket in {folder}: No space left".encode() in said

"""The commands on real workers, of which the first has bad memory."""

import os
import random
import subprocess

import pytest
from counterchain import ClusterError, Coordinator, CounterchainError
from support.commands import SCRIPTS, fail, run
from support.dask_hosts import DaskHosts
from support.hosts import Hosts
from support.links import listing

PLAINTEXT = random.Random(1).randbytes(9 << 20)

BAD_MEMORY = """
import os
from counterchain.common import _native

def flipping(*arguments, run=_native.run):
    *what, data, out, stride = arguments
    if len(data) <= {sound_up_to}:
        return run(*arguments)
    data = bytearray(data)
    data[-1 if out is None else 0] ^= 1  # With no output, only the last block is read.
    return run(*what, data, out, stride)

def flipping_segment(kernel, key, state, data, out, run=_native.run_segment):
    if isinstance(data, tuple):
        data = bytearray(os.pread(data[0], data[2], data[1]))
    if len(data) > {sound_up_to}:
        (data := bytearray(data))[0] ^= 1
    return run(kernel, key, state, data, out)

_native.run, _native.run_segment = flipping, flipping_segment
"""
PAST_THE_SELF_TEST = BAD_MEMORY.format(sound_up_to=20_000)
FROM_THE_START = BAD_MEMORY.format(sound_up_to=0)


def environment_with(prelude, folder):
    (folder / "sitecustomize.py").write_text(prelude)
    return {"PYTHONPATH": str(folder)}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("shared")


@pytest.fixture(scope="module")
def hosts(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    hosts = Hosts(folder, 2, "--threads=1", "--share", root)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(*environment_with(PAST_THE_SELF_TEST, folder).popitem())
        hosts.start(0)
    hosts.start(1)
    yield hosts
    hosts.__exit__()


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with DaskHosts(tmp_path_factory.mktemp("dask")) as dask:
        dask.add_workers(1, prelude=PAST_THE_SELF_TEST)
        dask.add_workers(1)
        yield dask


@pytest.fixture
def folder(root, tmp_path):
    (folder := root / tmp_path.name).mkdir()
    (folder / "plain").write_bytes(PLAINTEXT)
    return folder


@pytest.mark.parametrize("shared", [False, True], ids=["sent", "shared"])
@pytest.mark.parametrize("place", ["cluster", "dask"])
@pytest.mark.parametrize("group", [[], ["disk"]], ids=["file", "image"])
def test_the_job_goes_on_without_the_faulty_worker(
    request, hosts, root, folder, key_file, group, place, shared
):
    address = request.getfixturevalue("dask").address if place == "dask" else hosts.cluster_file
    where = f"--{place}", address, *(["--shared", root] if shared else [])

    def on_workers(*arguments):
        said = run(*group, *arguments, "-k", key_file, *where, cwd=folder, patient=True).stderr
        assert said.count(b"returned wrong bytes") == 1
        assert place == "dask" or f"worker 127.0.0.1:{hosts.ports[0]} ".encode() in said

    on_workers("encrypt", "plain", "-o", "sealed")
    assert run(*group, "decrypt", "-k", key_file, folder / "sealed").stdout == PLAINTEXT
    on_workers("decrypt", "sealed", "-o", "opened")
    assert (folder / "opened").read_bytes() == PLAINTEXT
    if not group:
        on_workers("verify", "sealed")
        on_workers("verify", "sealed", "--against", "plain")


def test_only_verifying_against_the_plaintext_finds_an_unchecked_fault(hosts, folder, key_file):
    where = "--cluster", listing(hosts, hosts.ports[:1])
    run("encrypt", "-k", key_file, "plain", "-o", "sealed", *where, "--check=none", cwd=folder)
    run("verify", "-k", key_file, "sealed", cwd=folder)
    said = fail("verify", "-k", key_file, "sealed", "--against", "plain", cwd=folder)
    assert "sealed does not decrypt to plain" in said


@pytest.mark.filterwarnings("ignore:worker .* returned wrong bytes")
def test_raw_calls_are_checked_on_request_and_a_caught_worker_stays_out(hosts, one_thread):
    options = {"mode": "ctr", "key": bytes(16), "iv": bytes(16)}
    right, alone = one_thread.encrypt_raw(PLAINTEXT, **options), listing(hosts, hosts.ports[:1])
    with Coordinator(cluster=alone) as coordinator:
        assert coordinator.encrypt_raw(PLAINTEXT, **options) != right
    with Coordinator(cluster=alone, check="all") as coordinator:
        for data in PLAINTEXT, b"too short to go wrong":
            with pytest.raises(ClusterError, match="returned wrong bytes"):
                coordinator.encrypt_raw(data, **options)
    with pytest.raises(CounterchainError, match="`check` cannot be 'some'"):
        Coordinator(check="some")


def test_a_worker_with_a_wrong_kernel_does_not_start(hosts, tmp_path, key_file):
    environment = os.environ | environment_with(FROM_THE_START, tmp_path)
    options = "--listen", f"127.0.0.1:{hosts.ports[0]}", "--key", hosts.cluster.worker_key_path
    worker = subprocess.run(
        [SCRIPTS / "counterchain-worker", *options], env=environment, capture_output=True, text=True
    )
    assert worker.returncode == 1
    assert worker.stderr.startswith("error: the kernel cbc-encrypt gives a wrong answer")
    said = fail("encrypt", "-k", key_file, "--workers=2", env=environment, input=b"text")
    assert "gives a wrong answer" in said


def test_a_dask_worker_with_a_wrong_kernel_is_left_out(tmp_path):
    with DaskHosts(tmp_path) as dask:
        dask.add_workers(1, prelude=FROM_THE_START)
        with pytest.raises(ClusterError, match="is faulty: the kernel cbc-encrypt gives a wrong"):
            Coordinator(dask=dask.address)

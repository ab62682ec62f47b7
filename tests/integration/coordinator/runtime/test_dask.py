"""The Dask executor, against real schedulers and workers on loopback."""

import random
import signal
import subprocess
import sys
import tracemalloc
from contextlib import closing
from datetime import UTC, datetime, timedelta

import dask as dask_library
import distributed
import pytest
from counterchain.common.errors import ClusterError, CounterchainError
from counterchain.common.kernels import Kernel
from counterchain.common.parcel import Parcel, serve
from counterchain.common.protocol import exchange
from counterchain.common.tasks import Task
from counterchain.common.watcher import Watcher
from counterchain.coordinator import Coordinator
from counterchain.coordinator.hooks import CustomCoordinator
from counterchain.coordinator.runtime.config import ExecutorConfig
from counterchain.coordinator.runtime.transports import dask as dask_executor
from counterchain.coordinator.runtime.transports import dask_link
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support.commands import fail, run, wait_until
from support.dask_hosts import DaskHosts
from support.hosts import free_ports
from support.reference import ctr

KEY, IV = b"a very secret 16", bytes(16)
CTR = {"mode": "ctr", "key": KEY, "iv": IV}
DATA = random.Random(2).randbytes(300_000)
EXPECTED = ctr(KEY, IV, DATA)

WITHOUT_COUNTERCHAIN = "import sys; sys.modules['counterchain'] = None"
OF_ANOTHER_VERSION = "from counterchain.common.protocol import wire; wire.VERSION = 99"


def tls_settings(path):
    """Dask's settings for a new certificate that is its own authority."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
    lifetime = now - timedelta(days=1), now + timedelta(days=1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *lifetime)
    pem = serialization.Encoding.PEM
    path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        + certificate.sign(key, hashes.SHA256()).public_bytes(pem)
    )
    files = "ca-file", "client.cert", "scheduler.cert", "worker.cert"
    return {f"distributed.comm.tls.{file}": str(path) for file in files}


@pytest.mark.parametrize(
    ("address", "private"),
    [
        ("tcp://127.0.0.1:8786", True),
        ("127.8.9.10:8786", True),
        ("tcp://[::1]:8786", True),
        ("tcp://LocalHost:8786", True),
        ("tls://head.example:8786", True),
        ("head.example:8786", False),
        ("ws://head.example:8786", False),
        ("tcp://192.0.2.1:8786", False),
        ("tcp://0.0.0.0:8786", False),
        ("tcp://127.0.0.1.example:8786", False),
        ("tcp://localhost.example:8786", False),
        ("tls://head.example://", False),
        ("", False),
    ],
)
def test_which_addresses_may_carry_keys(address, private):
    assert dask_link.is_private(address) is private


@pytest.mark.parametrize("exposed", ["the Dask scheduler", "Dask worker"])
def test_keys_cross_no_open_link_unless_allowed(dask_hosts, monkeypatch, exposed):
    private = [] if "scheduler" in exposed else [dask_hosts.address]
    monkeypatch.setattr(dask_link, "is_private", private.__contains__)
    with pytest.raises(CounterchainError, match=f"{exposed} .* without TLS") as refusal:
        Coordinator(dask=dask_hosts.address)
    assert "--dask-plaintext" in refusal.value.hint
    with Coordinator(dask=dask_hosts.address, dask_plaintext=True) as coordinator:
        assert coordinator.encrypt_raw(DATA, **CTR) == EXPECTED


def test_tls(tmp_path):
    settings = tls_settings(tmp_path / "ours.pem")
    environment = {
        "DASK_" + name.upper().replace(".", "__").replace("-", "_"): value
        for name, value in settings.items()
    }
    with DaskHosts(tmp_path, "tls", environment) as hosts:
        hosts.add_workers(1)
        with dask_library.config.set(settings), Coordinator(dask=hosts.address) as coordinator:
            assert coordinator.encrypt_raw(DATA, **CTR) == EXPECTED
        with pytest.raises(CounterchainError, match="configured with no certificates"):
            Coordinator(dask=hosts.address)
        with (
            dask_library.config.set(tls_settings(tmp_path / "strange.pem")),
            pytest.raises(ClusterError, match=r"cannot reach .* certificate"),
        ):
            Coordinator(dask=hosts.address)


def test_the_command(dask_hosts, key_file):
    result = run("encrypt", "-k", key_file, "--dask", dask_hosts.address, input=DATA)
    assert result.stderr == b""
    assert run("decrypt", "-k", key_file, input=result.stdout).stdout == DATA


def test_without_dask_installed():
    program = "import sys; sys.modules['distributed'] = None\n"
    program += "from counterchain.coordinator.cli import main; main()"
    arguments = "raw encrypt --mode cc --dask tcp://127.0.0.1:0 --key-hex " + KEY.hex()
    command = [sys.executable, "-c", program, *arguments.split()]
    result = subprocess.run(command, input="", capture_output=True, text=True)
    assert result.returncode and "pip install distributed" in result.stderr


def test_a_mistyped_address(key_file):
    assert "cannot reach" in fail("encrypt", "-k", key_file, "--dask", "pigeon://127.0.0.1:0")


def test_an_absent_scheduler(monkeypatch):
    monkeypatch.setattr(dask_link, "SILENCE", 0.3)
    with pytest.raises(ClusterError, match="cannot reach the Dask scheduler"):
        Coordinator(dask=f"tcp://127.0.0.1:{free_ports(1)[0]}")


def test_a_scheduler_without_counterchain(tmp_path):
    with (
        DaskHosts(tmp_path, prelude=WITHOUT_COUNTERCHAIN) as hosts,
        pytest.raises(ClusterError, match=r"scheduler at .* cannot load counterchain"),
    ):
        Coordinator(dask=hosts.address)


def test_workers_that_are_absent_unfit_frozen_or_killed(tmp_path, monkeypatch):
    """One cluster's life, since each of its processes takes a second to start."""
    monkeypatch.setattr(dask_executor, "VETTING", 60)
    with DaskHosts(tmp_path) as hosts:
        with monkeypatch.context() as patch, pytest.raises(ClusterError, match="no workers"):
            patch.setattr(dask_executor, "FIRST_WORKER", 0.1)
            Coordinator(dask=hosts.address)

        hosts.add_workers(1, prelude=WITHOUT_COUNTERCHAIN)
        hosts.add_workers(1, prelude=OF_ANOTHER_VERSION)
        with pytest.raises(ClusterError, match="cannot load counterchain") as refusal:
            Coordinator(dask=hosts.address)
        assert "speaks protocol version 99" in refusal.value.message

        frozen, killed, _ = hosts.add_workers(3)
        watcher, warnings = Watcher(), []
        watcher.warn = warnings.append
        with closing(ExecutorConfig(dask=hosts.address).open(watcher)) as executor:
            assert executor.slots == 3 and len(warnings) == 2
            coordinator = CustomCoordinator(executor)
            assert coordinator.encrypt_raw(DATA, **CTR) == EXPECTED
            frozen.send_signal(signal.SIGSTOP)
            killed.kill()
            assert coordinator.encrypt_raw(DATA, **CTR) == EXPECTED
            frozen.send_signal(signal.SIGCONT)  # Its late answers must not pass for this job's.
            assert coordinator.decrypt_raw(EXPECTED, **CTR) == DATA

            hosts.scheduler.kill()
            monkeypatch.setattr(dask_link, "SILENCE", 0.3)
            with pytest.raises(ClusterError, match="lost the Dask scheduler"):
                coordinator.encrypt_raw(DATA, **CTR)
        assert KEY.decode() not in hosts.logs()


def test_a_task_that_fails_shows_no_key(dask_hosts):
    task = Task(Kernel("ctr", "aes", KEY), IV, (memoryview(b"the plaintext"),))
    request = Parcel.of(*exchange.encode_task(task, 1))
    with distributed.Client(dask_hosts.address, set_as_default=False) as client:
        future = client.submit(serve, request, None, "one too many", pure=False)
        wait_until(lambda: future.key in dask_hosts.logs())
        shown = repr((request, future.exception(), client.story(future.key))) + dask_hosts.logs()
    assert KEY.decode() not in shown and KEY.hex() not in shown and "the plaintext" not in shown


def test_memory_is_bounded(dask, tmp_path):
    with open(tmp_path / "plain", "wb") as file:
        file.truncate(size := 160 << 20)
    tracemalloc.start()
    try:
        dask.encrypt_file(tmp_path / "plain", "/dev/null", key=bytes(32))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < size * 2 / 3

"""The command and the worker on the emulated machines, with this host at the other end."""

import counterchain
import pytest
from platforms import machines
from platforms.questions import noise
from support import reference
from support.hosts import Hosts

pytestmark = pytest.mark.timeout(1500)

MACHINES = {"arm": machines.ARM, "windows": machines.WINDOWS, "no-aesni": machines.NO_AESNI}
PLAINTEXT = noise((4 << 20) + 70_001)  # Two segments


@pytest.mark.parametrize("name", MACHINES)
def test_the_command_and_the_host_read_each_others_files(name, key_file, tmp_path):
    def command(*arguments):
        machines.run(MACHINES[name], "-m", "counterchain", *arguments, "-k", key_file, cwd=tmp_path)

    (tmp_path / "hosts.cc").write_bytes(counterchain.encrypt(PLAINTEXT, key=key_file))
    command("decrypt", "hosts.cc", "-o", "plain")
    assert (tmp_path / "plain").read_bytes() == PLAINTEXT
    command("encrypt", "plain", "-o", "guests.cc")
    assert counterchain.decrypt((tmp_path / "guests.cc").read_bytes(), key=key_file) == PLAINTEXT


class EmulatedHost(Hosts):
    def __init__(self, folder, machine):
        super().__init__(folder, 1, "--threads=1")
        self._machine = machine

    def program(self, index):
        return [*self._machine, "-m", "counterchain.worker"]


@pytest.mark.parametrize("name", ["arm", "windows"])
def test_a_worker_serves_this_hosts_coordinator(name, patient, tmp_path):
    machines.run(MACHINES[name], "-c", "")  # Whatever setting it up says is not the worker's.
    key, iv, data = noise(32), noise(16), noise(300_001)
    options = {"mode": "cc", "key": key, "iv": iv, "processes": 16}
    host = EmulatedHost(tmp_path, MACHINES[name])
    with host, counterchain.Coordinator(cluster=host.cluster_file) as coordinator:
        ciphertext = coordinator.encrypt_raw(data, **options)
        assert ciphertext == reference.cc_encrypt(key, iv, data, 16)
        assert coordinator.decrypt_raw(ciphertext, **options) == data

"""One SeaweedFS server for the whole folder. Nothing here can reach any other S3 endpoint."""

import os
import shutil

import pytest
from counterchain.common.storage.remote import retries
from counterchain.experiments.bench import seaweed
from support.s3 import Prefix, Relay


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.fail("weed is not installed: it is in conda-forge's seaweedfs", pytrace=False)
    folder = tmp_path_factory.mktemp("s3")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setattr("fsspec.config.conf", {})
        with seaweed.running(folder) as running:
            for name, value in running.environment.items():
                patch.setenv(name, value)
            yield running
    shutil.rmtree(folder)


@pytest.fixture(scope="package")
def client(server):
    return server.client()


@pytest.fixture(autouse=True)
def place(client):
    return Prefix(client)


@pytest.fixture(scope="package")
def _own_relay(server):
    with Relay(server.endpoint) as relay:
        yield relay


@pytest.fixture
def relay(_own_relay, monkeypatch):
    """This process, and those that it starts from now on, go through it, and retry at once."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", _own_relay.endpoint)
    monkeypatch.setattr(retries, "sleep", lambda _: None)
    _own_relay.reset()
    yield _own_relay
    _own_relay.reset()

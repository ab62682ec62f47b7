from collections import Counter

import pytest
from counterchain.common.formats import keys
from counterchain.common.platform.text_files import create_private
from counterchain.coordinator import Coordinator
from hypothesis import HealthCheck, settings
from support.dask_hosts import DaskHosts
from support.hosts import Hosts
from support.patience import be_patient
from support.vectors import NO_NIST

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
    database=None,
    max_examples=60,
)
settings.load_profile("seeded")


def pytest_terminal_summary(terminalreporter):
    """One line for each reason for which tests were skipped."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.items():
        kind = "NIST cases" if reason == NO_NIST else "tests"
        terminalreporter.write_line(f"Skipped {count} {kind}: {reason}", yellow=True)


@pytest.fixture(scope="session")
def one_thread():
    with Coordinator(threads=1) as coordinator:
        yield coordinator


@pytest.fixture(scope="session")
def threads():
    with Coordinator(threads=3) as coordinator:
        yield coordinator


@pytest.fixture(scope="session")
def workers():
    with Coordinator(workers=3) as coordinator:
        yield coordinator


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    hosts = Hosts(tmp_path_factory.mktemp("cluster"), 2)
    with hosts, Coordinator(cluster=hosts.cluster_file) as coordinator:
        yield coordinator


@pytest.fixture(scope="session")
def dask_hosts(tmp_path_factory):
    with DaskHosts(tmp_path_factory.mktemp("dask")) as hosts:
        hosts.add_workers(2)
        yield hosts


@pytest.fixture(scope="session")
def dask(dask_hosts):
    with Coordinator(dask=dask_hosts.address) as coordinator:
        yield coordinator


@pytest.fixture(scope="session", params=["one_thread", "threads", "workers", "cluster", "dask"])
def anywhere(request):
    """A coordinator on each kind of executor in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def patient(monkeypatch):
    be_patient(monkeypatch.setattr)


@pytest.fixture
def key_file(tmp_path):
    create_private(tmp_path / "my.key", keys.new_key_file())
    return tmp_path / "my.key"

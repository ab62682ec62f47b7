"""A run on hosts that die and come back."""

from functools import partial

import pytest
from counterchain.coordinator.runtime.config import ExecutorConfig
from counterchain.experiments.lab import (
    campaign,
)
from counterchain.experiments.lab.store import Store
from counterchain.experiments.lab.worker_pool import WorkerPool
from counterchain.experiments.report.page import write_report
from support.hosts import Hosts
from support.toy import (
    on_workers,
    run,
)


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    monkeypatch.setattr(campaign, "measure_links", lambda _: None)
    with Hosts(tmp_path / "cluster", 3) as hosts:
        yield hosts


@pytest.mark.parametrize("returns", [True, False])
def test_a_killed_worker_costs_no_sample_and_corrupts_none(tmp_path, hosts, monkeypatch, returns):
    monkeypatch.setattr(
        campaign, "WorkerPool", partial(WorkerPool, wait_seconds=30 if returns else 0.2)
    )
    monkeypatch.setattr(WorkerPool, "wait_for_all", lambda pool, _: pool.cluster.wait_for(3, 30))
    config, to_kill = ExecutorConfig(cluster=hosts.cluster_file), [None, None, 0]

    def measure(lab, case, count):
        if count == 3 and to_kill and (index := to_kill.pop(0)) is not None:
            hosts.kill(index)
        try:
            return lab.time_raw(case, workers=count)
        finally:
            if returns and 0 not in hosts.processes:  # Any sooner, and it might not be missed.
                hosts.start(0)

    experiment = on_workers([2, 3], measure)
    assert run(tmp_path, experiment, config=config) is returns
    data = Store(tmp_path, experiment).data()
    assert "that sample will be taken again" in data.run.events[0]
    if not returns:
        assert {n: len(group) for n, group in data.samples.by("processes").items()} == {2: 4, 3: 1}
        assert "This run is unfinished" in write_report(tmp_path, [experiment])[0].read_text()
        hosts.start(0)
        assert run(tmp_path, experiment, config=config)
    samples = Store(tmp_path, experiment).data().samples
    taken = sorted((s.case.processes, s.timing.workers, s.repeat) for s in samples)
    assert taken == [(count, count, repeat) for count in (2, 3) for repeat in range(4)]

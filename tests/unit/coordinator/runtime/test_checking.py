"""Checking, against the model workers of support/faulty_workers.py."""

from collections import Counter

import pytest
from counterchain.common.errors import ClusterError
from counterchain.common.protocol import exchange
from counterchain.coordinator.runtime import checking
from counterchain.coordinator.runtime.checking import CheckedSession
from counterchain.coordinator.runtime.remote import Remote
from support.faulty_workers import FLIPS, FakeLan, Worker, on_its_clock, run_job, run_schedule
from support.jobs import Record, small_task

CAUGHT = "host-0 returned wrong bytes; going on without it"
either_way = pytest.mark.parametrize("shared", [False, True], ids=["sent", "shared"])


def run_schedules(seeds, folder, **options):
    tally = Counter()
    for seed in seeds:
        try:
            tally += run_schedule(seed, folder, **options)
        except AssertionError as error:
            error.add_note(f"replay it with run_schedule({seed}, folder)")
            raise
    return tally


def test_a_thousand_schedules_of_wrong_bytes(tmp_path):
    tally = run_schedules(range(1000), tmp_path)
    assert tally["finished"] > 800
    assert tally["caught"] > 200
    assert tally["gave up"] > 20


SABOTAGE = {
    "no check of CBC's output": (checking.CheckedSession, "decrypts_back", lambda *_: True),
    "no comparison": (checking, "_agrees", lambda *_: True),
    "no digests": (checking, "_summary", lambda result: (result.states, result.tags)),
    "no rewriting": (checking, "scatter", lambda *_: None),
    "no repair after a second writer": (CheckedSession, "repair", lambda _: None),
}


@pytest.mark.parametrize("fault", SABOTAGE)
def test_the_simulation_catches_a_broken_check(tmp_path, monkeypatch, fault):
    monkeypatch.setattr(*SABOTAGE[fault])
    with pytest.raises(Exception, match=r"wrong bytes|fails its check|does not decrypt"):
        run_schedules(range(1000), tmp_path)


@either_way
@pytest.mark.parametrize("flips", FLIPS)
@pytest.mark.parametrize("verb", ["encrypt", "decrypt"])
def test_a_faulty_worker_is_named_and_dropped(tmp_path, verb, flips, shared):
    hosts = [Worker(flips, after=2), Worker(), Worker()]
    assert run_job(verb, hosts, tmp_path, shared=shared, size=100_000) == [CAUGHT]
    assert len(hosts[0].runs) < len(hosts[1].runs) / 4


@either_way
def test_without_checks_wrong_bytes_get_through(tmp_path, shared):
    with pytest.raises(AssertionError, match="wrong bytes"):
        run_job("encrypt", [Worker("input"), Worker()], tmp_path, shared=shared, check="none")


@either_way
@pytest.mark.parametrize("names", [1, 2])
def test_a_lone_worker_never_vouches_for_itself(tmp_path, shared, names):
    with pytest.raises(ClusterError, match="host-0 returned wrong bytes"):
        run_job("encrypt", [Worker("input", same_bit=True)] * names, tmp_path, shared=shared)
    assert not (tmp_path / "sealed").exists()


def test_sound_workers_check_each_other_on_shared_storage(tmp_path, monkeypatch):
    monkeypatch.delattr(CheckedSession, "run_here")
    hosts = [Worker(), Worker()]
    assert run_job("encrypt", hosts, tmp_path, shared=True) == []
    for writer, checker in hosts, hosts[::-1]:
        written = sorted(run.source_spans for run in writer.runs if run.target)
        assert written == sorted(run.source_spans for run in checker.runs if not run.target)


@either_way
def test_a_sample_catches_a_worker_that_is_always_wrong(tmp_path, shared):
    hosts = [Worker("output"), Worker()]
    assert run_job("decrypt", hosts, tmp_path, shared=shared, check="sample") == [CAUGHT]


@either_way
def test_a_sample_fails_the_job_if_a_faulty_workers_results_were_used(tmp_path, shared):
    hosts = [Worker("input", after=20), Worker()]
    with pytest.raises(ClusterError, match="host-0, which is faulty, went unchecked"):
        run_job("encrypt", hosts, tmp_path, shared=shared, check="sample", size=1_000_000)
    assert not (tmp_path / "sealed").exists()


def test_a_sample_is_a_few_of_the_tasks(tmp_path):
    hosts = [Worker(), Worker()]
    run_job("encrypt", hosts, tmp_path, shared=True, check="sample", size=1_000_000)
    repeats = Counter(not run.target for host in hosts for run in host.runs)
    assert 0.02 < repeats[True] / repeats[False] < 0.15


def test_a_very_slow_worker_is_not_waited_for_to_check_the_other(tmp_path):
    hosts = [Worker(), Worker(stalls=1)]
    run_job("encrypt", hosts, tmp_path, shared=True, size=100_000)
    assert len(hosts[1].runs) < len(hosts[0].runs) / 10


def test_a_digest_that_nobody_asked_for_excuses_no_check(tmp_path, monkeypatch):
    def with_digest(*request, answer=exchange.answer):
        reply, output = answer(*request)
        return reply._replace(digest=bytes(16)), output

    monkeypatch.setattr(exchange, "answer", with_digest)
    assert run_job("decrypt", [Worker("output"), Worker()], tmp_path, shared=False) == [CAUGHT]


def test_a_sample_fails_if_another_job_catches_a_worker_that_it_trusted():
    with on_its_clock(lan := FakeLan([Worker()], "")):
        remote = Remote(lan, Record()).ready()
        session = remote.checked_session("sample")
        for _ in range(10):
            session.submit([small_task()])
            session.collect(wait=True)
        session.end()
        session.repair()
        remote.drop_faulty(0)
        with pytest.raises(ClusterError, match="host-0, which is faulty, went unchecked"):
            session.repair()

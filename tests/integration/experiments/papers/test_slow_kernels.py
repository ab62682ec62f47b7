"""The experiments on masked AES and ECSC-128: one real run, and their rules on known data."""

import os

import pytest
from counterchain.common.platform.machine import core_count
from counterchain.experiments.lab import Verdict
from counterchain.experiments.papers import ecsc_threads, masked_aes
from counterchain.experiments.papers.masked_aes.timing import Threaded
from support.experiments import check_one_rule, made_up, reproduced, run_once, with_a_busy_baseline

MASKED, ECSC = masked_aes.EXPERIMENT, ecsc_threads.EXPERIMENT

pytestmark = pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="cannot pin threads")


@pytest.fixture(scope="module")
def sections(tmp_path_factory):
    return run_once(tmp_path_factory.mktemp("results"), MASKED, ECSC)


def test_every_exhibit_is_drawn_and_our_own_checks_pass(sections):
    for package in masked_aes, ecsc_threads:
        experiment = package.EXPERIMENT
        section = sections[experiment.name]
        assert len(section.exhibits) == len(experiment.exhibits)
        own = {claim.statement for claim in package.security.CLAIMS}
        assert own and own <= reproduced(experiment, section.data)


@pytest.mark.parametrize(
    ("cores", "gain", "verdict"),
    [
        (4, 3.5, Verdict.REPRODUCED),
        (4, 2.5, Verdict.NOT_REPRODUCED),
        (2, 3.5, Verdict.NOT_TESTABLE),
        (4, 5.0, Verdict.INCONCLUSIVE),
    ],
)
def test_a_speed_up_needs_its_cores_and_must_be_possible(sections, cores, gain, verdict):
    seconds = {
        Threaded(series="data", threads=threads, paper_mb=18.0, size_bytes=16): time
        for threads, time in {1: gain, 4: 1.0}.items()
    }
    (claim,) = (c for c in MASKED.claims if "data parallelism on 4" in c.statement)
    assert claim.finding(made_up(sections[MASKED.name], seconds, cores)).verdict is verdict


@pytest.mark.skipif(core_count() < 2, reason="it times two threads")
@pytest.mark.parametrize(
    ("experiment", "baseline"),
    [(MASKED, lambda case: case.threads == 1), (ECSC, lambda case: case.threads == 1)],
)
def test_claims_on_speed_need_an_interval_and_a_quiet_baseline(sections, experiment, baseline):
    section = sections[experiment.name]
    check_one_rule(section)
    assert with_a_busy_baseline(section, baseline) == {Verdict.INCONCLUSIVE}
    assert Verdict.INCONCLUSIVE not in with_a_busy_baseline(section, lambda _: False)

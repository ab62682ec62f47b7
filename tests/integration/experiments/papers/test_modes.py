"""The experiments on tweakable OFB and sector CBC: one real run, and their rules on known data."""

from dataclasses import replace

import pytest
from counterchain.common.platform.machine import core_count
from counterchain.experiments.lab import Verdict
from counterchain.experiments.papers import sector_cbc, tweakable_ofb
from counterchain.experiments.papers.sector_cbc.timing import Sectored
from counterchain.experiments.papers.tweakable_ofb.noise import DAMAGE
from counterchain.experiments.papers.tweakable_ofb.timing import Buffered
from support.experiments import check_one_rule, made_up, reproduced, run_once, with_a_busy_baseline

OFB, SECTORS = tweakable_ofb.EXPERIMENT, sector_cbc.EXPERIMENT


@pytest.fixture(scope="module")
def sections(tmp_path_factory):
    return run_once(tmp_path_factory.mktemp("results"), OFB, SECTORS)


def test_every_exhibit_is_drawn(sections):
    for section in sections.values():
        assert not section.omissions
        assert len(section.exhibits) == len(section.experiment.exhibits)


def test_the_channel_does_what_theory_says(sections):
    found = {(d.mode, d.rate): d for d in sections[OFB.name].data.observed(DAMAGE)}
    hit = 1 - (1 - 1e-3) ** 128
    assert found["xe-ofb", 1e-3].lost_share == pytest.approx(1e-3, rel=0.1)
    assert found["cbc", 1e-3].lost_share == pytest.approx(hit / 2 + (1 - hit) * 1e-3, rel=0.1)
    # Its counter, 8 tails, its MAC, and the block that is chained into its padding.
    chained = found["cc", 1e-3]
    assert chained.refused / chained.messages == pytest.approx(1 - (1 - hit) ** 11, abs=0.16)


def test_hmac_ivs_stop_the_watermark_but_not_forgery(sections):
    shows, gone, integrity = (
        claim.finding(sections[SECTORS.name].data) for claim in sector_cbc.security.CLAIMS
    )
    assert shows.verdict is gone.verdict is Verdict.REPRODUCED
    assert integrity.verdict is Verdict.NOT_REPRODUCED
    assert integrity.ours == "200 of 200 chosen bits flipped unnoticed; 0 under XTS"


def test_the_ofb_rules_accept_the_papers_own_table_and_not_a_flat_one(sections):
    timing, section = tweakable_ofb.timing, sections[OFB.name]
    table = {
        Buffered(series="textbook", mode=row, size_bytes=1, buffer_bytes=buffer): ms
        for row, times in timing.PAPER["i7-4700mq"].items()
        for buffer, ms in zip(timing.BUFFERS, times, strict=True)
    }
    assert len(reproduced(OFB, made_up(section, table, cores=2))) == 9
    assert reproduced(OFB, made_up(section, dict.fromkeys(table, 1), cores=2)) == {
        "No speed-up is more than its threads can give",
        "The tweak adds little to one AES-256 chain",
    }


@pytest.mark.parametrize(
    ("cores", "times", "wanted"),
    [
        (2, 1.2, [Verdict.NOT_REPRODUCED, Verdict.NOT_TESTABLE]),
        (2, 1.4, [Verdict.REPRODUCED, Verdict.NOT_TESTABLE]),
        (4, 3.0, [Verdict.REPRODUCED, Verdict.NOT_REPRODUCED]),
        (4, 3.3, [Verdict.REPRODUCED, Verdict.REPRODUCED]),
    ],
)
def test_a_sector_speed_up_is_judged_only_with_cores_enough(sections, cores, times, wanted):
    serial = Sectored(series="textbook", mode="cbc", size_bytes=1)
    parallel = replace(serial, mode="sector-cbc", processes=cores, sector_bytes=512)
    data = made_up(sections[SECTORS.name], {serial: times, parallel: 1}, cores)
    assert [claim.finding(data).verdict for claim in SECTORS.claims[:2]] == wanted


@pytest.mark.skipif(core_count() < 2, reason="it times two threads")
@pytest.mark.parametrize(
    ("experiment", "baseline"),
    [(OFB, lambda case: case.mode.startswith("1x")), (SECTORS, lambda case: case.processes == 1)],
)
def test_claims_on_speed_need_an_interval_and_a_quiet_baseline(sections, experiment, baseline):
    section = sections[experiment.name]
    check_one_rule(section)
    assert with_a_busy_baseline(section, baseline) == {Verdict.INCONCLUSIVE}
    assert Verdict.INCONCLUSIVE not in with_a_busy_baseline(section, lambda _: False)

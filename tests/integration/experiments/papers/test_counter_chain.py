"""The Counter Chain experiment: its attacks, its verdicts and its commands."""

import json
import shutil
from dataclasses import replace
from itertools import product

import pytest
from counterchain.common.errors import CounterchainError
from counterchain.experiments.lab import Sample, Samples, Verdict
from counterchain.experiments.lab.recorder import OVERRAN
from counterchain.experiments.lab.store import Store
from counterchain.experiments.papers.counter_chain import EXPERIMENT, properties, security, speed
from support.experiments import fixed_seed, invoke
from support.vectors import FIXTURES

FROZEN = FIXTURES / "results-v1"
"""The first repeat of each case of a real quick run."""
KEY = bytes(range(16))


def verdict(data, words):
    """By the claim's own rule, whatever the checks say."""
    (claim,) = (claim for claim in EXPERIMENT.claims if words in claim.statement)
    return claim._replace(rests_on=()).finding(data).verdict


def retimed(seconds):
    """The frozen run, with times from `seconds(size, processes)`."""
    data = Store(FROZEN, EXPERIMENT).data()
    samples = []
    for (case, _, timing), repeat in product(data.samples, range(2)):
        time = seconds(case.size_bytes, case.processes)
        samples.append(Sample(case, repeat, replace(timing, seconds=time, compute=time, flag="")))
    return replace(data, samples=Samples(samples))


@pytest.mark.parametrize("ending", [b"fifteen secrets", b"\x02" * 15, b"short", b""])
def test_the_padding_oracle_reveals_the_last_block(one_thread, ending):
    options = {"mode": "cc", "key": KEY, "processes": 4}
    ciphertext = one_thread.encrypt_raw(bytes(16 * 15) + ending, **options)
    found = security.recover_last_block(
        ciphertext, lambda query: security.accepts(one_thread, query, options)
    )
    assert found == ending + bytes([16 - len(ending)]) * (16 - len(ending))


def test_an_oracle_that_authenticates_reveals_nothing(one_thread):
    ciphertext = one_thread.encrypt_raw(bytes(255), mode="cc", key=KEY, processes=4)
    assert security.recover_last_block(ciphertext, lambda query: query == ciphertext) == b""


def test_verdicts_follow_the_samples():
    linear = retimed(lambda size, processes: size / processes)
    quadratic = retimed(lambda size, processes: (size / processes) ** 2)
    serial = retimed(lambda size, _: size)
    yes, no = Verdict.REPRODUCED, Verdict.NOT_REPRODUCED
    for words, expected in {
        "AES at 800 kB": [no, yes, no],
        "grows faster": [no, yes, no],
        "outruns CBC": [yes, yes, no],
        "outruns CCM": [no, no, no],
        "scale as separate": [yes, yes, no],
    }.items():
        assert [verdict(data, words) for data in (linear, quadratic, serial)] == expected, words


@pytest.mark.parametrize("flag", [OVERRAN, "the host could not keep up with the emulation", ""])
def test_a_busy_host_that_reports_five_times_on_two_workers_decides_nothing(flag):
    data = retimed(lambda size, processes: size / processes * (2.475 if processes == 1 else 1))
    samples = (
        Sample(case, n, replace(timing, flag=flag if case.processes == 1 else ""))
        for case, n, timing in data.samples
    )
    data = replace(data, samples=Samples(samples))
    found = [claim.finding(data) for claim in EXPERIMENT.claims[: len(speed.CLAIMS)]]
    assert found[0].ours.startswith("DES 4.95")
    assert {each.verdict for each in found} == {Verdict.INCONCLUSIVE}
    assert all(("host kept up" if flag else "failed") in each.doubt for each in found)


def test_a_small_cluster_decides_only_what_it_can():
    data = retimed(lambda size, processes: size / processes)
    conditions = replace(data.run.conditions, workers=3)
    data = replace(data, run=replace(data.run, conditions=conditions))
    assert verdict(data, "2 processes at 600 kB") is Verdict.NOT_REPRODUCED
    assert verdict(data, "outruns CBC") is verdict(data, "CTR over DES") is Verdict.NOT_TESTABLE


def test_the_simulation_is_held_to_the_time_outside_the_kernel():
    data = Store(FIXTURES / "results-v2", EXPERIMENT).data()

    def with_more(seconds):
        more = (
            Sample(case, n, replace(it, seconds=it.seconds + seconds * (case.series == "main")))
            for case, n, it in data.samples
        )
        return verdict(replace(data, samples=Samples(more)), "follow the simulation")

    assert with_more(0) is not Verdict.NOT_REPRODUCED
    assert with_more(0.05) is Verdict.NOT_REPRODUCED


@pytest.mark.parametrize(("version", "label"), [(1, "scheduled"), (2, "emulated")])
def test_frozen_results_still_make_a_whole_report(tmp_path, version, label):
    results = shutil.copytree(FIXTURES / f"results-v{version}", tmp_path / "results")
    assert str(results / "report.html") in invoke("report", results)
    html = (results / "report.html").read_text()
    assert "left out" not in html
    assert html.count("<figure>") == len(EXPERIMENT.exhibits)
    assert html.count("<img ") == len(list(results.glob("*/*.pdf"))) == 7
    assert 'src="http' not in html and "<link" not in html
    saved = json.loads((results / "counter-chain/claims.json").read_text())
    assert saved["claims"][0]["basis"] == [label]
    assert ("scheduled rather than measured" in html) == (version == 1)
    assert {it.suffix for it in results.glob("*/tables/verdicts.*")} == {".csv", ".tex"}


def test_without_workers_it_still_tests_the_table_and_the_security_claims(tmp_path):
    with fixed_seed():
        invoke("run", "counter-chain", "--quick", "--threads", 1, "--out", tmp_path)
    data = Store(tmp_path, EXPERIMENT).data()
    found, modes = data.observed(security.ATTACKS), data.observed(properties.PROPERTIES)
    assert found.accepted_by_mac > 190
    assert (found.accepted_by_file, found.recovered_bytes) == (0, 15)
    assert [(each.chained, each.spread) for each in modes.values()] == [
        (0, 0),
        (999, 1),
        (0, 0),
        (0, 0),
        (499, 1),
    ]
    assert verdict(data, "Authentication") is Verdict.NOT_REPRODUCED
    assert verdict(data, "worked example") is Verdict.REPRODUCED
    assert verdict(data, "outruns CBC") is Verdict.NOT_TESTABLE


def test_list_names_it():
    assert invoke("list").startswith("counter-chain ")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["counterchain"], "no experiment 'counterchain'.*counter-chain"),
        (["all", "--profile", "old"], "no profile 'old'.*paper or today"),
        (["counter-chain", "--set", "size=1"], "no option 'size'"),
        (["scaling", "--set", "mode"], "gives no value"),
        (["scaling", "--set", "mode=cfb8"], "mode cannot be 'cfb8'"),
        (["all", "--set", "mode=ccm", "--set", "cipher=des"], "ccm does not run over des"),
        (["all", "--cluster", "absent.toml"], "cannot read .*absent.toml"),
        (["all", "--dask", "tcp://127.0.0.1:1"], "--dask does not allow"),
    ],
)
def test_a_mistaken_command_is_refused_before_any_work(tmp_path, arguments, cause):
    with pytest.raises(CounterchainError, match=cause):
        invoke("run", *arguments, "--out", tmp_path / "new/results")
    assert not list(tmp_path.iterdir())


def test_an_empty_folder_has_no_report(tmp_path):
    with pytest.raises(CounterchainError, match="holds no results"):
        invoke("report", tmp_path)
    with pytest.raises(CounterchainError, match="there is no folder"):
        invoke("report", tmp_path / "absent")

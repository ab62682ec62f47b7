"""The one rule that gives every verdict, and the intervals that it goes by."""

import numpy as np
import pytest
from counterchain.experiments.lab import (
    Answer,
    Basis,
    Case,
    Claim,
    Data,
    Estimate,
    Finding,
    Sample,
    Samples,
    Timing,
    Verdict,
    above,
    all_of,
    any_of,
    below,
    near,
    statistics,
    untestable,
    within,
)
from counterchain.experiments.lab.findings import HOST_KEPT_UP
from counterchain.experiments.lab.recorder import OVERRAN

YES, NO, SPANS = Answer.YES, Answer.NO, Answer.SPANS


@pytest.mark.parametrize(
    ("low", "high", "answer"),
    [(2, 4, YES), (0, 1.9, NO), (4.1, 5, NO), (1, 3, SPANS), (3, 5, SPANS), (1, 5, SPANS)],
)
def test_the_whole_interval_decides(low, high, answer):
    estimate = Estimate((low + high) / 2, low, high)
    assert within(estimate, 2, 4) is near(estimate, 3, 1 / 3) is answer


def test_a_tie_is_neither_above_nor_below():
    tie = Estimate(1, 1, 1)
    assert [above(tie, 1), below(tie, 1), within(tie, 1)] == [NO, NO, YES]


def test_an_unsure_answer_matters_only_if_the_others_leave_it_open():
    assert [all_of([YES, it]) for it in (YES, SPANS, NO)] == [YES, SPANS, NO]
    assert [any_of([NO, it]) for it in (YES, SPANS, NO)] == [YES, SPANS, NO]
    assert (all_of([SPANS, NO]), any_of([SPANS, YES])) == (NO, YES)
    with pytest.raises(TypeError, match="all_of"):
        all([SPANS])


def test_one_sample_decides_nothing():
    gain = statistics.ratio([100.0], [1.0] * 9) * 2
    found = Finding.of(above(gain, 1), f"{gain:.0f}")
    assert (found.verdict, found.ours) == (Verdict.INCONCLUSIVE, "200 (one sample)")


@pytest.mark.parametrize("count", [2, 3, 5, 6, 12])
def test_intervals_hold_the_truth_even_with_few_samples(count):
    draw = np.random.default_rng(1).lognormal
    ratios = [statistics.ratio(*draw(0, 0.1, (2, count))) for _ in range(200)]
    assert sum(it.low <= 1 <= it.high for it in ratios) >= 180
    assert sum(it.high < 2 for it in ratios) >= 30


def claim(holds, basis=Basis.MEASURED, **more):
    return Claim(f"it is {holds}", "", "", "", lambda _: Finding.of(holds, "", (basis,)), **more)


def emulated(*overruns):
    """Cases of 20 samples, of which so many overran."""
    samples = (
        Sample(
            Case(mode="cc", size_bytes=size),
            repeat,
            Timing(seconds=1, basis=Basis.EMULATED, backend="", flag=OVERRAN * (repeat < count)),
        )
        for size, count in enumerate(overruns)
        for repeat in range(20)
    )
    return Data(None, Samples(samples), {})


@pytest.mark.parametrize("holds", [True, False])
def test_a_failed_check_undoes_either_verdict_and_is_named(holds):
    data, others = emulated(0), [claim(True), claim(SPANS), Claim("", "", "", "", untestable(""))]
    assert claim(holds, rests_on=others).finding(data) == Finding.of(holds, "")
    found = claim(holds, rests_on=[*others, claim(False)]).finding(data)
    assert (found.verdict, found.doubt) == (Verdict.INCONCLUSIVE, "the check “it is False” failed")


@pytest.mark.parametrize(
    ("overruns", "kept_up"),
    [([1, 1], True), ([2, 1], False), ([10] + [0] * 19, True), ([11] + [0] * 19, False)],
)
def test_whatever_is_emulated_rests_on_the_host_keeping_up(overruns, kept_up):
    data = emulated(*overruns)
    assert HOST_KEPT_UP.finding(data).verdict is Finding.of(kept_up, "").verdict
    assert ("host kept up" in claim(True, Basis.EMULATED).finding(data).doubt) is not kept_up
    assert claim(True).finding(data).verdict is Verdict.REPRODUCED

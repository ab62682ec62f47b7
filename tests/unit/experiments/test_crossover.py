"""From which size one curve is below another."""

import pytest
from counterchain.experiments.lab.statistics import Estimate
from counterchain.experiments.report.crossover import Crossover

SIZES = 1000, 4000, 16000, 64000
TIMES = {"+": Estimate(0.5, 0.4, 0.6), "-": 2.0, "=": 1.0, "?": Estimate(0.9, 0.8, 1.1)}


@pytest.mark.parametrize(
    ("outcomes", "size", "sentence"),
    [
        ("--++", 16000, "A beats B from 16 kB (not at 4 kB)"),
        ("-?++", 16000, "A beats B from 16 kB (cannot tell at 4 kB; not at 1 kB)"),
        ("++++", 1000, "A beats B at every size tried (1 kB to 64 kB)"),
        ("--=-", None, "A does not beat B at any size tried (1 kB to 64 kB)"),
        ("++--", None, "A beats B up to 4 kB (not at 16 kB)"),
        ("+--+", 64000, "A beats B at 1 kB and 64 kB (not at 4 kB and 16 kB)"),
        ("-??", None, "cannot tell whether A beats B at 4 kB and 16 kB (it does not at 1 kB)"),
        ("+", 1000, "A beats B at 1 kB"),
        ("-", None, "A does not beat B at 1 kB"),
        ("", None, "cannot tell whether A beats B: they have no size in common"),
    ],
)
def test_the_sentence_says_what_the_curves_do(outcomes, size, sentence):
    curve = {size: TIMES[outcome] for size, outcome in zip(SIZES, outcomes, strict=False)}
    found = Crossover.of(dict(reversed(curve.items())), dict.fromkeys(SIZES, 1.0))
    assert (found.size, found.sentence("A", "B")) == (size, sentence)


def test_a_speedup_counts_only_if_its_interval_is_over_one():
    speedups = {1: Estimate(0.8, 0.7, 0.9), 2: Estimate(1.2, 0.9, 1.3), 3: Estimate(2, 1.1, 3)}
    assert Crossover.of_speedups(speedups).wins == {1: False, 2: None, 3: True}

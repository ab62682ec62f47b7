"""The masking is judged on small, seeded sets of traces. Each weakening must be caught."""

import pytest
from counterchain.experiments.papers.masked_aes.leakage import assess

pytestmark = pytest.mark.parametrize("backend", ["masked", "masked-bytewise"])


def test_with_masks_on_only_pairs_of_shares_leak(backend):
    found = assess(backend, "on", traces=3000, seed=1)
    assert max(found.first.t) < found.first.t_limit
    assert found.first.peak_correlation < found.first.correlation_limit
    assert max(found.second.t) > found.second.t_limit
    assert found.second.bytes_recovered == 16


def test_with_masks_at_zero_the_key_is_recovered(backend):
    found = assess(backend, "zero", traces=200, seed=1)
    assert found.first.bytes_recovered == 16
    assert max(found.first.t) > found.first.t_limit


def test_masks_that_are_never_renewed_fail_the_first_order_test(backend):
    found = assess(backend, "stale", traces=1000, seed=1)
    assert max(found.first.t) > found.first.t_limit

"""Counting cipher calls along a mode's critical path."""

import pytest
from counterchain.experiments.modes.examine.counting import Count, count_blocks

KEY = bytes(range(16))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("cbc", Count(1000, 1000)),
        ("ctr", Count(1000, 500)),
        # The counter and two IVs, 500 blocks, then the padded block and two for the MAC.
        ("cc", Count(1005, 506)),
    ],
)
def test_block_operations_are_counted_along_the_critical_path(mode, expected):
    assert count_blocks(bytes(15999), 2, mode=mode, key=KEY, iv=KEY, processes=2) == expected

"""The model of links, on cases that arithmetic can answer."""

import pytest
from counterchain.experiments.emulation.star import Direction, bits_on_the_wire
from counterchain.experiments.profiles import Profile

SIZE = 144_800
RATE = bits_on_the_wire(SIZE)
"""One message a second."""


@pytest.mark.parametrize(
    ("links", "workers", "expected"),
    [
        ({"link": RATE}, [0, 0], [1, 2]),
        ({"link": RATE}, [0, 1], [2, 2]),
        ({"link": RATE, "latency": 0.25}, [0, 0], [1.25, 2.25]),
        ({"latency": 0.25}, [0, 0], [0.25, 0.25]),
        ({"worker_link": (RATE,)}, [0, 1], [1, 1]),
        # What the slow worker cannot take of its half goes to the other.
        ({"link": RATE, "worker_link": (RATE // 4, RATE)}, [0, 1], [4, 4 / 3]),
    ],
)
def test_messages_sent_together_arrive_when_their_links_allow(links, workers, expected):
    direction, arrivals = Direction(Profile("", **links)), {}
    for number, worker in enumerate(workers):
        direction.send(0.0, worker, SIZE, number)
    while len(arrivals) < len(workers):
        now = direction.next_arrival
        arrivals |= {number: now for _, number in direction.arrivals(now)}
    assert [arrivals[number] for number in range(len(workers))] == pytest.approx(expected)


def test_each_frame_carries_its_headers():
    assert (bits_on_the_wire(1448), bits_on_the_wire(1449)) == (8 * 1514, 8 * 1581)

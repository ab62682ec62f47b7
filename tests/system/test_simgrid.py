"""The model of links against SimGrid's. Needs Debian's python3-simgrid."""

import json
import random
import subprocess
from math import inf
from pathlib import Path

import pytest
from counterchain.experiments.emulation.star import Direction, bits_on_the_wire
from counterchain.experiments.profiles import Profile

PROGRAM = Path(__file__).parents[1] / "support/programs/simgrid_star.py"
TOLERANCE = 1e-4


def star(seed):
    """SimGrid charges a connection's queued messages the latency one by one, and TCP does not. So
    a star has either a latency or such queues."""
    draw = random.Random(seed)
    workers, latency = draw.randint(1, 12), draw.choice([0, 0, 2e-4, 5e-3])
    targets = range(workers) if latency else draw.choices(range(workers), k=40)
    messages = [(to, draw.uniform(0, 0.3), draw.randint(100, 10**6)) for to in targets]
    return {
        "link": draw.choice([10**7, 10**8, 10**9]),
        "worker_links": draw.choices([10**7, 2 * 10**7, 10**8, 10**9], k=workers),
        "latency": latency,
        "messages": sorted(messages, key=lambda message: message[1]),
    }


def ours(link, worker_links, latency, messages, weights=(1.0,)):
    profile = Profile("", link=link, worker_link=tuple(worker_links), latency=latency)
    direction, arrivals = Direction(profile, weights), {}

    def advance(until):
        while (now := direction.next_arrival) < until:
            arrivals.update({number: now for _, number in direction.arrivals(now)})

    for number, (worker, sent, size) in enumerate(messages):
        advance(sent)
        direction.send(sent, worker, size, number)
    advance(inf)
    return [arrivals[number] for number in range(len(messages))]


@pytest.fixture(scope="module")
def theirs():
    stars = list(map(star, range(60)))
    for it in stars:
        it["messages"] = [(*rest, bits_on_the_wire(size) // 8) for *rest, size in it["messages"]]
    command = ["/usr/bin/python3", PROGRAM]
    return json.loads(subprocess.check_output(command, input=json.dumps(stars), text=True))


def test_every_message_arrives_when_simgrid_says(theirs):
    for seed, expected in enumerate(theirs):
        assert ours(**star(seed)) == pytest.approx(expected, rel=TOLERANCE), seed


def test_a_slightly_unfair_link_would_be_caught(theirs):
    unfair = [ours(**star(seed), weights=(1.0, 1.05)) for seed in range(len(theirs))]
    caught = [a != pytest.approx(b, rel=TOLERANCE) for a, b in zip(unfair, theirs, strict=True)]
    assert sum(caught) > len(theirs) / 4

"""The fuzz targets without the fuzzer: their seeds, seeded mutations of those, and past finds."""

import random
from importlib import import_module

import pytest
from fuzz import FINDS, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_bad_input_is_refused_in_words(name):
    target, draw = import_module(f"fuzz.{name}"), random.Random(name)
    seeds = list(target.seeds())
    for data in *seeds, *(find.read_bytes() for find in FINDS.glob(f"{name}-*")):
        target.check(data)
    for _ in range(1000):
        data = bytearray(draw.choice(seeds))
        at = draw.randrange(len(data))
        data[at : at + draw.choice([0, 1, 1, 1, 9])] = draw.randbytes(draw.choice([0, 1, 1, 1, 4]))
        target.check(bytes(data))


def test_well_formed_messages_with_odd_values_are_answered():
    target, draw = import_module("fuzz.messages"), random.Random(0)
    for data in target.seeds() * 20:
        for _ in range(4):
            target.check(data := target.mutate(data, draw))

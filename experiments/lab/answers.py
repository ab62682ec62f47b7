"""The one rule by which an estimate answers a question.

A judge states an estimate and the range in which a claim holds, as in `within(gain, 1.8, 2.2)`.
An interval inside the range says yes, one outside it says no, and one across its edge cannot tell.
`all_of` and `any_of` join such answers.
"""

from collections.abc import Iterable
from enum import Enum
from math import inf, nextafter
from typing import NoReturn

from .statistics import Estimate


class Answer(Enum):
    """Whether a condition holds, from the least true to the most."""

    NO = 0
    SPANS = 1
    ONE_SAMPLE = 2
    YES = 3

    def __bool__(self) -> NoReturn:
        raise TypeError("an answer may be neither yes nor no: join answers with all_of or any_of")


def within(estimate: Estimate, least: float = -inf, most: float = inf) -> Answer:
    """The rule. Both ends belong to the range."""
    if estimate.lone:
        return Answer.ONE_SAMPLE
    if least <= estimate.low and estimate.high <= most:
        return Answer.YES
    return Answer.NO if estimate.high < least or most < estimate.low else Answer.SPANS


def above(estimate: Estimate, threshold: float) -> Answer:
    return within(estimate, least=nextafter(threshold, inf))


def below(estimate: Estimate, threshold: float) -> Answer:
    return within(estimate, most=nextafter(threshold, -inf))


def near(estimate: Estimate, expected: float, tolerance: float) -> Answer:
    """Within a share `tolerance` of `expected`."""
    margin = tolerance * abs(expected)
    return within(estimate, expected - margin, expected + margin)


def all_of(answers: Iterable[Answer]) -> Answer:
    return min(answers, key=lambda answer: answer.value)


def any_of(answers: Iterable[Answer]) -> Answer:
    return max(answers, key=lambda answer: answer.value)

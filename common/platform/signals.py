"""Ctrl-C and its kin, as a flag that a commit reads."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def watched() -> Iterator[None]:
    """Around a job, from opening its files to closing them."""
    yield


@contextmanager
def committing() -> Iterator[None]:
    """Around the steps that make an output visible."""
    yield

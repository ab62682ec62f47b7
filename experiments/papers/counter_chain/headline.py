"""What the report opens with, after any alarm."""

from contextlib import suppress

from ...lab import Data, Missing
from ...lab.migration import relabelled
from .security import ATTACKS
from .speed import PAPER, main_basis
from .timing import CIPHERS, KB, MAIN, PROCESSES, gain


def headline(data: Data) -> str:
    sentences = []
    for make in _files, _speed:
        with suppress(Missing):
            sentences.append(make(data))
    return " ".join(sentences)


def _files(data: Data) -> str:
    found = data.observed(ATTACKS)
    return f"Our own file format accepts {found.accepted_by_file} of {found.flips} flipped bits."


def _speed(data: Data) -> str:
    count = max(data.samples.where(series=MAIN, mode="cc").by("processes"))
    if count not in PROCESSES[1:]:
        raise Missing("CC ran on one worker only")
    ours, theirs = [], []
    for cipher in CIPHERS:
        figure = PAPER[f"fig5_{cipher}"]
        saved = figure["improvement_percent"][PROCESSES[1:].index(count)]
        size = figure["size_kb"]
        ours.append(f"{gain(data, cipher, size * KB, count):.1f} for {cipher.upper()} at {size} kB")
        theirs.append(f"{100 / (100 - saved):.1f}")
    basis = " and ".join(relabelled(main_basis(data), data.run))
    return (
        f"On {count} workers, CC's {basis} speed-up over CBC is {ours[0]} and {ours[1]}, "
        f"where the paper's figures give {theirs[0]} and {theirs[1]}."
    )

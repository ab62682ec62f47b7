"""Whether decryption undoes encryption."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....common.modes.base import MAX_PROCESSES
from ....common.modes.padding import pad
from ...words import counted
from ..blocks import differing, split
from .calls import Call, Setup, Witness
from .subject import Subject

_BLOCKS = (4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65)
"""Around the numbers of chains, and of the lanes that kernels interleave."""
_LONG_BLOCKS = 4200


class RoundTrips(NamedTuple):
    tried: int
    failed: int
    witness: Witness | None
    """The shortest failure over the first cipher that has one."""


def round_trips(subjects: Sequence[Subject]) -> RoundTrips:
    tried, failures = 0, []
    for subject in subjects:
        for setup, size in _trials(subject):
            tried += 1
            if failure := _failure(subject, setup, subject.random.randbytes(size)):
                failures.append(failure)
    return RoundTrips(tried, len(failures), failures[0] if failures else None)


def _trials(subject: Subject) -> Iterator[tuple[Setup, int]]:
    """Shortest first. Every other IV is all ones, so that a counter carries and wraps."""
    block = subject.block
    sizes = {0, 1, block // 2, _LONG_BLOCKS * block - block * subject.pads, 300 * block + 3}
    sizes |= {blocks * block + rest for blocks in (1, 2, 3) for rest in (-1, 0, 1)}
    sizes |= {blocks * block + rest for blocks in _BLOCKS for rest in (0, blocks % 7 + 1)}
    counts = range(1, MAX_PROCESSES + 1) if subject.has_chains else (1, 2, MAX_PROCESSES)
    for number, size in enumerate(sorted(sizes)):
        if subject.whole_blocks_only and size % block:
            continue
        for chains in counts:
            setup = subject.setup(chains)
            if setup.iv and (number + chains) % 2 == 0:
                setup = setup._replace(iv=b"\xff" * len(setup.iv))
            yield setup, size


def _failure(subject: Subject, setup: Setup, message: bytes) -> Witness | None:
    what = f"{counted(len(message), 'byte')} in {counted(setup.processes, 'chain')}"
    what += f" over {setup.cipher.upper()}"
    there = subject.call("encrypt", setup, message)
    if there.refusal:
        return Witness(f"Encryption refuses {what}: {there.refusal}.", [there], [])
    back = subject.call("decrypt", setup, there.output)
    if back.refusal:
        sentence = f"Decryption refuses its own ciphertext of {what}: {back.refusal}."
        return _witness(subject, sentence + _cause(subject, there), there, back, 0)
    if wrong := differing(message, back.output, subject.block):
        sentence = f"A message of {what} comes back different, first in block {wrong[0] + 1:,}."
        return _witness(subject, sentence, there, back, wrong[0])
    return None


def _cause(subject: Subject, there: Call) -> str:
    """Where a traced mode's two steps first disagree, which its tag hides."""
    traces, size, message = subject.mode.traces, subject.block, there.input
    if not (traces and traces.finishes):
        return ""
    if not traces.stream:
        whole = len(message) - len(message) % size
        message = message[:whole] + pad(message[whole:], size)
    request, state = subject.first_state(there.setup)
    for plain in split(message, size):
        sent = traces.encrypt.evaluate(request, state + plain.ljust(size, b"\0"))
        block = sent[-size:][: len(plain)].ljust(size, b"\0")
        back, short = traces.decrypt.evaluate(request, state + block), len(plain) < size
        if not back[-size:].startswith(plain):
            which = ", for a last block that is cut to length" * short
            return f" The decrypt step gives the wrong plaintext{which}."
        if not short and back[:-size] != sent[:-size]:
            return " The plaintext is right, but the two steps keep different states."
        state = sent[:-size]
    return ""


def _witness(subject: Subject, sentence: str, there: Call, back: Call, index: int) -> Witness:
    excerpts = [
        subject.plaintext(there, index),
        subject.ciphertext(there, index),
        subject.plaintext(back, index, "decrypted"),
    ]
    return Witness(sentence, [there, back], [it for it in excerpts if it.data])

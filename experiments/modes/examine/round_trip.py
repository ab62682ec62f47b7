"""Whether decryption undoes encryption."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....common.modes.base import MAX_PROCESSES
from ....common.modes.padding import pad
from ...words import counted
from ..blocks import differing, split
from .calls import Call, Setup, Witness
from .specimen import Specimen

_BLOCKS = (4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65)
"""Around the numbers of chains, and of the lanes that kernels interleave."""
_LONG_BLOCKS = 4200


class RoundTrips(NamedTuple):
    tried: int
    failed: int
    witness: Witness | None
    """The shortest failure over the first cipher that has one."""


def round_trips(specimens: Sequence[Specimen]) -> RoundTrips:
    tried, failures = 0, []
    for specimen in specimens:
        for setup, size in _trials(specimen):
            tried += 1
            if failure := _failure(specimen, setup, specimen.random.randbytes(size)):
                failures.append(failure)
    return RoundTrips(tried, len(failures), failures[0] if failures else None)


def _trials(specimen: Specimen) -> Iterator[tuple[Setup, int]]:
    """Shortest first. Every other IV is all ones, so that a counter carries and wraps."""
    block = specimen.block
    sizes = {0, 1, block // 2, _LONG_BLOCKS * block - block * specimen.pads, 300 * block + 3}
    sizes |= {blocks * block + rest for blocks in (1, 2, 3) for rest in (-1, 0, 1)}
    sizes |= {blocks * block + rest for blocks in _BLOCKS for rest in (0, blocks % 7 + 1)}
    counts = range(1, MAX_PROCESSES + 1) if specimen.has_chains else (1, 2, MAX_PROCESSES)
    for number, size in enumerate(sorted(sizes)):
        if specimen.whole_blocks_only and size % block:
            continue
        for chains in counts:
            setup = specimen.setup(chains)
            if setup.iv and (number + chains) % 2 == 0:
                setup = setup._replace(iv=b"\xff" * len(setup.iv))
            yield setup, size


def _failure(specimen: Specimen, setup: Setup, message: bytes) -> Witness | None:
    what = f"{counted(len(message), 'byte')} in {counted(setup.processes, 'chain')}"
    what += f" over {setup.cipher.upper()}"
    there = specimen.call("encrypt", setup, message)
    if there.refusal:
        return Witness(f"Encryption refuses {what}: {there.refusal}.", [there], [])
    back = specimen.call("decrypt", setup, there.output)
    if back.refusal:
        sentence = f"Decryption refuses its own ciphertext of {what}: {back.refusal}."
        return _witness(specimen, sentence + _cause(specimen, there), there, back, 0)
    if wrong := differing(message, back.output, specimen.block):
        sentence = f"A message of {what} comes back different, first in block {wrong[0] + 1:,}."
        return _witness(specimen, sentence, there, back, wrong[0])
    return None


def _cause(specimen: Specimen, there: Call) -> str:
    """Where a traced mode's two steps first disagree, which its tag hides."""
    traces, size, message = specimen.mode.traces, specimen.block, there.input
    if not (traces and traces.finishes):
        return ""
    if not traces.stream:
        whole = len(message) - len(message) % size
        message = message[:whole] + pad(message[whole:], size)
    request, state = specimen.first_state(there.setup)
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


def _witness(specimen: Specimen, sentence: str, there: Call, back: Call, index: int) -> Witness:
    excerpts = [
        specimen.plaintext(there, index),
        specimen.ciphertext(there, index),
        specimen.plaintext(back, index, "decrypted"),
    ]
    return Witness(sentence, [there, back], [it for it in excerpts if it.data])

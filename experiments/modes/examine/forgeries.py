"""Attacks that alter a ciphertext, and see what decryption makes of it."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ....common.modes.base import MAX_PROCESSES
from ....common.modes.padding import pad
from ...words import counted, listed
from ..blocks import differing, flipped, split
from . import alterations
from .alterations import Alteration, Family, Target
from .calls import Call, Excerpt, NotTried, Witness
from .subject import Subject

FAMILIES: dict[str, Family] = {
    "flipped bits": alterations.flips,
    "swapped blocks": alterations.swaps,
    "spliced blocks": alterations.splices,
    "dropped blocks": alterations.cuts,
}
_THOROUGH = (1, 2, MAX_PROCESSES)
"""The numbers of chains that get every family. Flips alone show a chain that a tag leaves out."""


class _Forgery(NamedTuple):
    """An altered ciphertext that decrypts, to something other than the message."""

    original: Call
    donor: Call
    alteration: Alteration
    decryption: Call


class _Effect(NamedTuple):
    rank: int
    """The lower, the more control the attacker has."""
    words: str
    excerpts: list[Excerpt]


class Forger:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def attack(self, family: str) -> Witness | None:
        """The forgery of that family whose effect is the most useful, if any has a use."""
        judged = [(self._effect(it, family), it) for it in self._accepted[family]]
        useful = [(effect, it) for effect, it in judged if effect]
        if not useful:
            return None
        effect, forgery = min(useful, key=lambda it: _preference(*it))
        calls = [forgery.original, *[forgery.donor] * (family == "spliced blocks")]
        sentence = f"{self._accepts(forgery)}, and {effect.words}."
        return Witness(sentence, [*calls, forgery.decryption], effect.excerpts)

    def weak_tag(self) -> Witness | None:
        """Any forgery at all, where a tag should have stopped it."""
        subject = self._subject
        if not (size := subject.tag):
            raise NotTried("it has no tag")
        missed = [family for family, accepted in self._accepted.items() if accepted]
        if not missed:
            return None
        forgery = self._accepted[missed[0]][0]
        original, decryption = forgery.original, forgery.decryption
        at = differing(original.input, decryption.output, subject.block)[0]
        excerpts = [
            subject.plaintext(original, at),
            subject.plaintext(decryption, at, "forged"),
            Excerpt("tag", original, "output", len(original.output) - size, size),
            Excerpt("forged tag", decryption, "input", len(decryption.input) - size, size),
        ]
        sentence = f"The tag misses {listed(missed)}. {self._accepts(forgery)}."
        return Witness(sentence, [original, decryption], [it for it in excerpts if it.data])

    @cached_property
    def _accepted(self) -> dict[str, list[_Forgery]]:
        subject, pairs = self._subject, list(self._messages())
        if not pairs:
            raise NotTried("not even an intact ciphertext decrypts")
        found: dict[str, list[_Forgery]] = {family: [] for family in FAMILIES}
        for original, donor in pairs:
            head, end = subject.head, len(original.output) - subject.tag
            blocks, others = (split(it.output[head:end], subject.block) for it in (original, donor))
            target = Target(blocks, original.output[end:], subject.chain_blocks(original), others)
            for family, alter in FAMILIES.items():
                if alter is not alterations.flips and original.setup.processes not in _THOROUGH:
                    continue
                for alteration in alter(target):
                    forged = b"".join([original.output[:head], *alteration.blocks, alteration.tag])
                    call = subject.call("decrypt", original.setup, forged)
                    if not call.refusal and call.output != original.input:
                        found[family].append(_Forgery(original, donor, alteration, call))
        return found

    def _messages(self) -> Iterator[tuple[Call, Call]]:
        """Two encryptions for each setup that decrypts. Padding can refuse what a tag misses."""
        subject, block = self._subject, self._subject.block
        for no_pad in (False, True) if subject.padding_optional else (False,):
            for chains in range(1, MAX_PROCESSES + 1) if subject.has_chains else (1,):
                # Two blocks in each chain, padding included, so that no chain is left empty.
                blocks = 8 if chains <= 2 else 2 * chains - (subject.pads and not no_pad)
                # Cut after a block of padding, it still unpads, and a checksum of what goes is 0.
                # Cut by its last byte, a zero, it is the same again once a stream has filled it.
                padding, twice = pad(b"", block), subject.random.randbytes(block - 1) + b"\0"
                message = subject.random.randbytes((blocks - 4) * block) + 2 * (padding + twice)
                setup = subject.setup(chains, no_pad)
                if subject.undoes(original := subject.encrypt(setup, message)):
                    other = setup._replace(iv=subject.setup().iv)
                    yield original, subject.encrypt(other, subject.random.randbytes(len(message)))

    def _accepts(self, forgery: _Forgery) -> str:
        setup = forgery.original.setup
        message = "a message" if not setup.no_pad else "an unpadded message"
        if self._subject.has_chains:
            message += f" of {counted(setup.processes, 'chain')}"
        return f"Decryption accepts {message} with {forgery.alteration.description}"

    def _effect(self, forgery: _Forgery, family: str) -> _Effect | None:
        if family == "flipped bits":
            return self._chosen_flip(forgery)
        subject, original, decryption = self._subject, forgery.original, forgery.decryption
        ours, donated, now = (
            split(it, subject.block)
            for it in (original.input, forgery.donor.input, decryption.output)
        )
        if now and original.input.startswith(decryption.output):
            last = len(now) - 1
            shown = [
                subject.plaintext(original, last),
                subject.plaintext(decryption, last, "forged"),
            ]
            if decryption.output == original.input[:-1]:
                return _Effect(0, "gives the message without its last byte", shown)
            return _Effect(0, f"gives the message up to block {len(now)}", shown)
        wrong = [at for at, it in enumerate(now) if [it] != ours[at : at + 1]]
        garbled = sum(now[at] not in ours + donated for at in wrong)
        for at in wrong:
            for whose, call, blocks in (("", original, ours), ("other", forgery.donor, donated)):
                if blocks.count(now[at]) == 1:
                    source = blocks.index(now[at])
                    words = "that message's" if whose else "plaintext"
                    words += f" block {source + 1} comes out as block {at + 1}{_garbled(garbled)}"
                    shown = [
                        subject.plaintext(call, source, whose),
                        subject.plaintext(decryption, at, "forged"),
                    ]
                    return _Effect(1 + garbled, words, shown)
        if wrong and len(now) == len(ours) and wrong[-1] < len(ours) - 1:
            shown = [
                subject.plaintext(original, wrong[0]),
                subject.plaintext(decryption, wrong[0], "forged"),
            ]
            words = f"the damage ends after {counted(wrong[-1] - wrong[0] + 1, 'block')}"
            return _Effect(len(ours) + len(wrong), words, shown)
        return None

    def _chosen_flip(self, forgery: _Forgery) -> _Effect | None:
        subject, original, decryption = self._subject, forgery.original, forgery.decryption
        ours, now = (split(it, subject.block) for it in (original.input, decryption.output))
        wrong = differing(original.input, decryption.output, subject.block)
        both = enumerate(zip(ours, now, strict=False))
        exact = [at for at, (before, after) in both if after == flipped(before, 0)]
        if not exact:
            return None
        at, garbled = forgery.alteration.at, len(wrong) - len(exact)
        shown = [
            subject.ciphertext(original, at),
            subject.ciphertext(decryption, at, "forged"),
            subject.plaintext(original, exact[0]),
            subject.plaintext(decryption, exact[0], "forged"),
        ]
        words = f"that bit flips in plaintext block {exact[0] + 1}{_garbled(garbled)}"
        return _Effect(0, words, shown)


def _preference(effect: _Effect, forgery: _Forgery) -> tuple[bool, bool, int]:
    """Lowest for a short, padded message, and then for the most control."""
    setup = forgery.original.setup
    return setup.processes > 2, setup.no_pad, effect.rank


def _garbled(blocks: int) -> str:
    return f", at the cost of {counted(blocks, 'garbled block')}" if blocks else ""

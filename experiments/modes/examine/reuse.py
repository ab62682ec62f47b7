"""Attacks that compare two encryptions, which share either the message or the key and IV."""

from ..blocks import differing, split, xor
from .calls import Excerpt, Witness
from .subject import Subject


def unkeyed_blocks(subject: Subject) -> Witness | None:
    """A block of the body or the tag that depends on the message, and not on the key."""
    block, random = subject.block, subject.random
    for chains in (1, 2) if subject.has_chains else (1,):
        setup, message = subject.setup(chains), random.randbytes(4 * block)
        call = subject.encrypt(setup, message)
        again = subject.encrypt(subject.rekeyed(setup), message)
        other = subject.encrypt(setup, random.randbytes(len(message)))
        keyed = differing(call.output, again.output, block)
        for at in differing(call.output, other.output, block):
            if at in keyed:
                continue
            index = at - subject.head // block
            in_tag = at * block >= len(call.output) - subject.tag
            name = "tag" if in_tag else f"ciphertext {index + 1}"
            excerpts = [
                Excerpt(name, call, "output", at * block, block),
                Excerpt(f"another key's {name}", again, "output", at * block, block),
            ]
            sentence = (
                f"{'The tag' if in_tag else f'Ciphertext block {index + 1}'} follows the message "
                "but is the same under another key, so anyone can check a guess at the plaintext."
            )
            return Witness(sentence, [call, again], excerpts)
    return None


def reused_iv(subject: Subject) -> Witness | None:
    """The worst that two messages give away: their XOR, or else a block that they share."""
    block, setup = subject.block, subject.setup()
    shared = subject.random.randbytes(block)
    one, two = (
        subject.encrypt(setup, shared + subject.random.randbytes(3 * block)) for _ in range(2)
    )
    when = "Under one key and IV" if setup.iv else "It takes no IV, so under one key"
    plain = split(xor(one.input, two.input), block)
    cipher = split(xor(subject.body(one), subject.body(two)), block)
    leaked = [at for at, (a, b) in enumerate(zip(plain, cipher, strict=False)) if a == b]
    if not leaked:
        return None
    if leaked == [0]:
        at, what = 0, "two messages that begin alike have ciphertexts that begin alike"
    else:
        at, what = next(filter(None, leaked)), "two ciphertexts XOR to the XOR of their plaintexts"
        if len(leaked) < len(plain):
            what += ", in the first block that differs" if at == 1 else f", in block {at + 1}"
    calls = {"first": one, "second": two}
    excerpts = [subject.plaintext(call, at, whose) for whose, call in calls.items()]
    excerpts += [subject.ciphertext(call, at, whose) for whose, call in calls.items()]
    return Witness(f"{when}, {what}.", [one, two], excerpts)

"""Attacks that compare two encryptions, which share either the message or the key and IV."""

from ..blocks import differing, split, xor
from .calls import Excerpt, Witness
from .specimen import Specimen


def unkeyed_blocks(specimen: Specimen) -> Witness | None:
    """A block of the body or the tag that depends on the message, and not on the key."""
    block, random = specimen.block, specimen.random
    for chains in (1, 2) if specimen.has_chains else (1,):
        setup, message = specimen.setup(chains), random.randbytes(4 * block)
        call = specimen.encrypt(setup, message)
        again = specimen.encrypt(specimen.rekeyed(setup), message)
        other = specimen.encrypt(setup, random.randbytes(len(message)))
        keyed = differing(call.output, again.output, block)
        for at in differing(call.output, other.output, block):
            if at in keyed:
                continue
            index = at - specimen.head // block
            in_tag = at * block >= len(call.output) - specimen.tag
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


def reused_iv(specimen: Specimen) -> Witness | None:
    """The worst that two messages give away: their XOR, or else a block that they share."""
    block, setup = specimen.block, specimen.setup()
    shared = specimen.random.randbytes(block)
    one, two = (
        specimen.encrypt(setup, shared + specimen.random.randbytes(3 * block)) for _ in range(2)
    )
    when = "Under one key and IV" if setup.iv else "It takes no IV, so under one key"
    plain = split(xor(one.input, two.input), block)
    cipher = split(xor(specimen.body(one), specimen.body(two)), block)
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
    excerpts = [specimen.plaintext(call, at, whose) for whose, call in calls.items()]
    excerpts += [specimen.ciphertext(call, at, whose) for whose, call in calls.items()]
    return Witness(f"{when}, {what}.", [one, two], excerpts)

"""A traced mode's program, as a worker gets it: in place of a kernel's name."""

from contextlib import suppress

from counterchain import BlockMode
from counterchain.common import _native
from counterchain.common.modes.registry import find
from support.block_modes import random_parts

WORDS = b"0", b"1", b"2", b"3", b"17", b"-1", b"9" * 39, b"xor", b"add", b"double", b"decrypt"
DATA = bytes(range(160))


def seeds():
    for seed in range(20):
        traces = find(BlockMode("random", **random_parts(seed))).traces
        yield from (trace.text.encode() for trace in (traces.encrypt, traces.decrypt))


def mutate(data, draw):
    words = data.replace(b";", b" ; ").split(b" ")
    words[draw.randrange(len(words))] = draw.choice(WORDS)
    return b" ".join(words).replace(b" ; ", b";")


def check(data):
    """If the kernel takes it, it must agree with a block-by-block evaluation, in each lane."""
    text = data.decode(errors="replace")
    with suppress(ValueError):
        _native.evaluate(text, "aes", None, bytes(16), DATA[:32])
    for cipher, block in ("aes", 16), ("des", 8):
        size = block * text.rpartition(";")[2].count(" ") - block
        first, out = (DATA * 4)[: max(size, 0)], bytearray(len(DATA))
        try:
            states = _native.run(text, cipher, None, DATA[:block], first * 2, DATA, out, 80)
        except ValueError:
            continue
        if not text.startswith("program "):
            continue
        for lane in 0, 1:
            state = first
            for at in range(80 * lane, 80 * lane + 80, block):
                given = state + DATA[at : at + block]
                made = _native.evaluate(text, cipher, "portable", DATA[:block], given)
                state = made[:size]
                assert made[size:] == out[at : at + block]
            assert state == states[lane * size :][:size]

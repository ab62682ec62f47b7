"""Modes written as functions, and a plain evaluation of them that shares no code with ours."""

import random
import runpy
from pathlib import Path

from counterchain import BlockMode
from counterchain.experiments.modes.classics import cbc_decrypt, cbc_encrypt, ctr
from cryptography.hazmat.primitives.ciphers import modes

from . import reference

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))[name.upper()]


def ofb(cipher, state, block):
    return cipher.encrypt(state), cipher.encrypt(state) ^ block


def offset_encrypt(cipher, state, plain):
    offset, checksum = state
    return (offset.double(), checksum ^ plain), cipher.encrypt(plain ^ offset) ^ offset


def offset_decrypt(cipher, state, block):
    offset, checksum = state
    plain = cipher.decrypt(block ^ offset) ^ offset
    return (offset.double(), checksum ^ plain), plain


def offset_tag(cipher, iv, states):
    return cipher.encrypt(states[0][0] ^ states[0][1])


CBC = BlockMode("cbc", cbc_encrypt, cbc_decrypt)
OFB = BlockMode("ofb", ofb, ofb, stream=True)
CTR = BlockMode("ctr", ctr, ctr, stream=True)
OFFSET_PARTS = {
    "encrypt": offset_encrypt,
    "decrypt": offset_decrypt,
    "finish": offset_tag,
    "state_blocks": 2,
}
OFFSET = BlockMode("offset", **OFFSET_PARTS)


class Value:
    def __init__(self, number, size):
        self.number, self.size = number % (1 << 8 * size), size

    @classmethod
    def of(cls, data):
        return cls(int.from_bytes(data), len(data))

    def __bytes__(self):
        return self.number.to_bytes(self.size)

    def __xor__(self, other):
        return Value(self.number ^ other.number, self.size)

    def __add__(self, amount):
        return Value(self.number + amount, self.size)

    def double(self):
        carry = self.number >> 8 * self.size - 1
        return Value(self.number << 1 ^ carry * {16: 0x87, 8: 0x1B}[self.size], self.size)


class OpenSSL:
    def __init__(self, key):
        cipher = reference.cipher(key, modes.ECB())
        self._forward, self._inverse = cipher.encryptor().update, cipher.decryptor().update

    def encrypt(self, block):
        return Value.of(self._forward(bytes(block)))

    def decrypt(self, block):
        return Value.of(self._inverse(bytes(block)))


def evaluate(data, key, iv, chains, encrypt, start=None, finish=None, stream=False, **_):
    """Encrypt, a block at a time."""
    size, cipher = min(len(key), 16), OpenSSL(key)

    def split(data):
        return [Value.of(data[at : at + size]) for at in range(0, len(data), size)]

    missing = size - len(data) % size
    blocks = split(data + (bytes(missing % size) if stream else bytes([missing]) * missing))
    iv = tuple(split(iv)) if len(iv) > size else Value.of(iv)
    length = -(-len(blocks) // (chains if start else 1)) or 1
    output, states = bytearray(), []
    for j, at in enumerate(range(0, len(blocks) or 1, length), 1):
        state = start(cipher, iv, j) if start else iv
        for block in blocks[at : at + length]:
            state, result = encrypt(cipher, state, block)
            output += bytes(result)
        states.append(state)
    tag = bytes(finish(cipher, iv, states)) if finish else b""
    return bytes(output[: len(data) if stream else None]) + tag


def random_function(draw, inputs, outputs):
    """From a list of blocks to another."""
    kinds = draw.choice([["xor", "add", "double"], ["xor", "xor", "add"], ["add"], ["double"]])
    kinds = [*kinds, "encrypt", "decrypt"][: draw.choice([len(kinds) + 1, 9])]
    steps = []
    for made in range(inputs, inputs + draw.randrange(9)):
        amount = draw.choice([1, -1, 255, 1 << 63, draw.getrandbits(130)])
        steps.append((draw.choice(kinds), draw.randrange(made), draw.randrange(made), amount))
    results = [draw.randrange(inputs + len(steps)) for _ in range(outputs)]

    def function(cipher, values):
        for kind, a, b, amount in steps:
            if kind in ("encrypt", "decrypt"):
                values.append(getattr(cipher, kind)(values[a]))
            elif kind == "double":
                values.append(values[a].double())
            else:
                values.append(values[a] ^ values[b] if kind == "xor" else values[a] + amount)
        return [values[result] for result in results]

    return function


def random_parts(seed):
    """The keywords of a mode that can be decrypted, and does anything else at random."""
    draw = random.Random(seed)
    size, stream = draw.choice([1, 1, 2, 3]), draw.random() < 0.4
    masks, advance = random_function(draw, size, 2), random_function(draw, size + 2, size)
    first, absorb = random_function(draw, size + 1, size), random_function(draw, size + 1, 1)
    habits = [draw.choice(["any", "any", "count", "double", "sum"]) for _ in range(size)]

    def parts(state):
        return list(state) if size > 1 else [state]

    def whole(blocks):
        return tuple(blocks) if size > 1 else blocks[0]

    def following(cipher, state, plain, block):
        made = advance(cipher, [*parts(state), plain, block])
        options = (
            {"any": new, "count": old + 3, "double": old.double(), "sum": old ^ plain}
            for old, new in zip(parts(state), made, strict=True)
        )
        return whole([option[habit] for option, habit in zip(options, habits, strict=True)])

    def encrypt(cipher, state, plain):
        before, after = masks(cipher, parts(state))
        block = (plain if stream else cipher.encrypt(plain ^ before)) ^ after
        return following(cipher, state, plain, block), block

    def decrypt(cipher, state, block):
        before, after = masks(cipher, parts(state))
        plain = block ^ after if stream else cipher.decrypt(block ^ after) ^ before
        return following(cipher, state, plain, block), plain

    def start(cipher, iv, j):
        return whole(first(cipher, [*parts(iv), parts(iv)[0] + j]))

    def finish(cipher, iv, states):
        tag = parts(iv)[0]
        for state in states:
            tag = absorb(cipher, [*parts(state), tag])[0] ^ parts(state)[-1] ^ tag.double()
        return tag

    optional = {"start": draw.choice([start, None]), "finish": draw.choice([finish, None])}
    return {
        "encrypt": encrypt,
        "decrypt": decrypt,
        "state_blocks": size,
        "stream": stream,
    } | optional

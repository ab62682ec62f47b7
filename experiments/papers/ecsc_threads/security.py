"""Two neighbouring keystream points differ by P1, whose x holds the key."""

from ....common.modes.ecsc import BLOCK
from ...lab import Basis, Claim, Data, Finding, Lab, Observation, Table
from ...modes.blocks import xor

_PRIME = 2**160 - 2**31 - 1
_KEYS = 100


def recover_key(plaintext: bytes, ciphertext: bytes) -> bytes:
    """The key, from any two whole blocks in a row. The IV is not needed."""
    stream = xor(plaintext, ciphertext)
    x0, y0, x1, y1 = (int.from_bytes(stream[at : at + 20]) for at in range(0, 2 * BLOCK, 20))
    slope = (y1 + y0) * pow(x1 - x0, -1, _PRIME)  # Of the line through (x1, y1) and (x0, −y0).
    return ((slope**2 - x0 - x1) % _PRIME >> 32).to_bytes(16)


def _observe(lab: Lab) -> list[bool]:
    draw = lab.random("recovery").randbytes

    def recovers(key: bytes, known: bytes) -> bool:
        ciphertext = lab.local().encrypt_raw(
            known, mode="ecsc", key=key, iv=draw(16), insecure=True
        )
        return recover_key(known, bytes(ciphertext)) == key

    return [recovers(draw(16), draw(2 * BLOCK)) for _ in range(_KEYS)]


RECOVERED = Observation("recovered", list[bool], _observe)


def _judge(data: Data) -> Finding:
    recovered = data.observed(RECOVERED)
    return Finding.of(all(recovered), f"{sum(recovered)} of {len(recovered)} keys recovered")


def table(data: Data) -> Table:
    recovered = data.observed(RECOVERED)
    row = [str(len(recovered)), str(2 * BLOCK), str(sum(recovered))]
    caption = "Two neighbouring points of the keystream differ by P1, whose x holds the key."
    header = ["random keys", "known bytes for each", "keys recovered"]
    return Table("Key recovery", caption, (Basis.MEASURED,), header, [row])


CLAIMS = [
    Claim(
        "In our reconstruction, 80 known bytes give away the key",
        "against Section 3",
        "every key",
        "One subtraction of points recovers each of our own random keys.",
        _judge,
        own=True,
        evidence="key-recovery",
    )
]

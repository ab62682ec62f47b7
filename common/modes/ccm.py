"""Counter with CBC-MAC (NIST SP 800-38C), with a 16-byte tag and no associated data."""

from .._native import same_secret
from ..errors import AuthenticationError, CounterchainError
from ..ranges import Data
from . import ctr
from .base import KEY_BYTES, Chains, Job, Mode, Request, wrong_length

BLOCK = TAG = 16


def _width(request: Request) -> int:
    """The bytes that the nonce leaves for the length and the counter."""
    return 15 - len(request.iv)


class _Message:
    """The two passes over a message of `size` bytes: a serial MAC, and a counter beside it."""

    def __init__(self, request: Request, size: int) -> None:
        width = _width(request)
        if size >> 8 * width:
            raise CounterchainError(
                f"with a {len(request.iv)}-byte IV, ccm takes at most {256**width - 1:,} bytes",
                "use a shorter IV: each byte less allows 256 times as much",
            )
        self.whole = size - size % BLOCK
        self._ctr, self._cbc = request.kernel("ctr", seek=ctr.seek), request.kernel("cbc-encrypt")
        self._counter = bytes([width - 1]) + request.iv + bytes(width)
        flags = (TAG - 2) // 2 << 3 | width - 1
        self._first = bytes([flags]) + request.iv + size.to_bytes(width)

    def counter_pass(self, data: Data) -> Chains:
        return Chains(self._ctr, ctr.advanced(self._counter, BLOCK), data)

    def decrypt_rest(self, rest: bytes) -> bytes:
        return self._ctr.apply(ctr.advanced(self._counter, BLOCK + self.whole), rest)

    def mac_pass(self, blocks: Data | Chains) -> Chains:
        return Chains(self._cbc, self._cbc.run(bytes(BLOCK), self._first, None), blocks, None)

    def tag(self, mac: Chains, rest: bytes) -> bytes:
        """Given the plaintext past the whole blocks."""
        state = bytes(mac.last_states)
        if rest:
            state = self._cbc.run(state, rest.ljust(BLOCK, b"\0"), None)
        return self._ctr.apply(self._counter, state)


def encrypt(job: Job, request: Request) -> None:
    plaintext = job.whole()
    message = _Message(request, len(plaintext))
    job.reserve(len(plaintext) + TAG)
    mac = message.mac_pass(plaintext[: message.whole])
    job.run(mac, message.counter_pass(plaintext))
    job.write(len(plaintext), message.tag(mac, bytes(plaintext[message.whole :])))


def decrypt(job: Job, request: Request) -> None:
    data = job.whole()
    if len(data) < TAG:
        raise wrong_length(f"a ccm message ends in a tag of {TAG} bytes, and this is shorter")
    if (len(data) - TAG) >> 8 * _width(request):
        raise AuthenticationError(
            f"ccm cannot have made so long a message with a {len(request.iv)}-byte IV",
            "check the IV and --mode",
        )
    message = _Message(request, len(data) - TAG)
    job.reserve(len(data) - TAG)
    plaintext = message.counter_pass(data[: message.whole])
    job.run(mac := message.mac_pass(plaintext))
    rest = message.decrypt_rest(bytes(data[message.whole : -TAG]))
    if not same_secret(message.tag(mac, rest), bytes(data[-TAG:])):
        raise AuthenticationError(
            "the ccm tag does not match",
            "check the key, the IV and --mode; otherwise it was cut short or damaged",
        )
    job.release(plaintext)
    job.write(message.whole, rest)


CCM = Mode(
    "ccm",
    encrypt,
    decrypt,
    "Counter mode with a CBC-MAC, which authenticates.",
    keys={"aes": KEY_BYTES["aes"]},
    iv_bytes=range(7, 14),
)

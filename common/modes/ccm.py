"""Counter with CBC-MAC (NIST SP 800-38C), with a 16-byte tag and no associated data."""

from collections.abc import Iterator

from ..errors import AuthenticationError, CounterchainError
from ..formats.keys import same_secret
from ..ranges import Payload
from .base import KEY_BYTES, Job, Lanes, Mode, Request, Step, ceil_div
from .ctr import lane_at

BLOCK = TAG = 16


class _Message:
    """The two passes over one message: a serial MAC lane, and counter lanes beside it."""

    def __init__(self, job: Job, request: Request, data: Payload) -> None:
        width = 15 - len(request.iv)  # What the nonce leaves for the length and the counter.
        if len(data) >> 8 * width:
            raise CounterchainError(
                f"with a {len(request.iv)}-byte IV, ccm takes at most {256**width - 1:,} bytes",
                "use a shorter IV: each byte less allows 256 times as much",
            )
        self._request, self._data = request, data
        self._counter = bytes([width - 1]) + request.iv + bytes(width)
        share = min(job.piece_bytes, ceil_div(len(data), job.shares(len(data))))
        self._piece = max(1, ceil_div(share, BLOCK)) * BLOCK

        flags = (TAG - 2) // 2 << 3 | width - 1
        first = bytes([flags]) + request.iv + len(data).to_bytes(width)
        kernel = request.kernel("cbc-encrypt")
        self._mac = Lanes(kernel, kernel.run(bytes(BLOCK), first, None))
        self._rest = b""

    def counter_steps(self, *, deliver: bool) -> Iterator[Step]:
        for offset in range(0, len(self._data), self._piece):
            lane = lane_at(self._request, self._counter, BLOCK + offset)
            part = self._data[offset : offset + self._piece]
            yield Step(lane, (part,), (offset,) if deliver else ())

    def mac_step(self, plaintext: Payload) -> Step:
        whole = len(plaintext) - len(plaintext) % BLOCK
        self._rest = bytes(plaintext[whole:])
        return Step(self._mac, (plaintext[:whole],), None)

    def tag(self) -> bytes:
        mac = self._mac.states
        if self._rest:
            mac = self._mac.kernel.run(mac, self._rest.ljust(BLOCK, b"\0"), None)
        return self._request.kernel("ctr").apply(self._counter, mac)


def encrypt(job: Job, request: Request) -> None:
    plaintext = job.whole()
    message = _Message(job, request, plaintext)
    job.reserve(len(plaintext) + TAG)

    def both_passes() -> Iterator[Step]:
        for step in message.counter_steps(deliver=True):
            yield message.mac_step(step.data[0])
            yield step

    job.transform(both_passes())
    job.write(len(plaintext), message.tag())


def decrypt(job: Job, request: Request) -> None:
    data = job.whole()
    if len(data) < TAG:
        raise _refused()
    message = _Message(job, request, data[:-TAG])
    job.reserve(len(data) - TAG)

    def mac_steps() -> Iterator[Step]:
        offset = 0
        for _, outcome in job.run(message.counter_steps(deliver=False)):
            assert outcome.output is not None
            if job.staged:
                job.write(offset, outcome.output)
                job.watcher.advanced(len(outcome.output), outcome)
                offset += len(outcome.output)
            yield message.mac_step(outcome.output)

    job.transform(mac_steps())
    if not same_secret(message.tag(), bytes(data[-TAG:])):
        raise _refused()
    if not job.staged:  # A pipe cannot take plaintext back, so it gets a pass of its own.
        job.transform(message.counter_steps(deliver=True))


def _refused() -> AuthenticationError:
    return AuthenticationError(
        "the ccm tag does not match", "check the key and the IV; otherwise the data is damaged"
    )


CCM = Mode("ccm", encrypt, decrypt, keys={"aes": KEY_BYTES["aes"]}, iv_bytes=range(7, 14))

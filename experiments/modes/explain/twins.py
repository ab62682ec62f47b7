"""The built-in modes as `BlockMode`s, which have traces to draw and to step through."""

import hmac
from collections.abc import Callable
from typing import Any, NamedTuple

from ....common.modes.base import Mode, Request
from ....common.modes.own.block_mode import BlockMode
from ....common.modes.own.trace import Traces
from ....common.modes.registry import find
from ..classics import cbc_decrypt, cbc_encrypt, cc_finish, cc_start, ctr

Step = tuple[Any, Any]
"""The next state, and the output."""


class Twin(NamedTuple):
    traces: Traces
    keying: Callable[[Request, int], Request] | None = lambda request, size: request
    """Its key and IV, from the real mode's and a message's size. None if its bytes differ."""
    iv: str = "IV"
    """What to call the IV that `keying` gives."""
    setup: str = ""
    """How `keying` makes it."""
    sketch: str = ""
    """What the traces leave out, if they are not the whole mode."""
    tag: str = "tag"
    sends_iv: bool = False
    """Whether the ciphertext starts with the encrypted IV."""
    one_chain: bool = False
    """Whether it has just one, although it has a `start`."""
    whole_blocks: bool = False
    """Whether it refuses any other message."""


def twin_of(mode: Mode) -> Twin:
    """A user's own mode is its own twin."""
    return Twin(mode.traces) if mode.traces else TWINS[mode.name]()


def _traces(*steps: Callable[..., Step], **options: Any) -> Traces:
    """Given one step, it serves in both directions."""
    traces = find(BlockMode("twin", steps[0], steps[-1], **options)).traces
    assert traces
    return traces


def _cbc(**options: Any) -> Traces:
    return _traces(cbc_encrypt, cbc_decrypt, **options)


def _ctr() -> Traces:
    return _traces(ctr, stream=True)


def _ecb() -> Twin:
    traces = _traces(
        lambda cipher, state, plain: (state, cipher.encrypt(plain)),
        lambda cipher, state, block: (state, cipher.decrypt(block)),
    )
    return Twin(traces, lambda request, size: request._replace(iv=bytes(request.block)))


def _ofb() -> Twin:
    def step(cipher: Any, state: Any, block: Any) -> Step:
        state = cipher.encrypt(state)
        return state, block ^ state

    return Twin(_traces(step, stream=True))


def _cc() -> Twin:
    def keying(request: Request, size: int) -> Request:
        first = (request.processes - 1) << 4 | request.iv[0] & 15
        return request._replace(iv=bytes([first]) + request.iv[1:])

    return Twin(
        _cbc(start=cc_start, finish=cc_finish),
        keying,
        iv="CT",
        setup="The counter CT is the IV with the number of chains, less one, in its top four bits. "
        "Sums wrap below those bits. The output starts with C0 = E(CT), so that decrypting needs "
        "only the key.",
        tag="MAC",
        sends_iv=True,
    )


def _ccm() -> Twin:
    def encrypt(cipher: Any, state: Any, plain: Any) -> Step:
        counter, mac = state
        return (counter + 1, cipher.encrypt(mac ^ plain)), plain ^ cipher.encrypt(counter)

    def decrypt(cipher: Any, state: Any, block: Any) -> Step:
        counter, mac = state
        plain = block ^ cipher.encrypt(counter)
        return (counter + 1, cipher.encrypt(mac ^ plain)), plain

    def keying(request: Request, size: int) -> Request:
        width = 15 - len(request.iv)
        counter = bytes([width - 1]) + request.iv + bytes(width)
        first = bytes([0x38 | width - 1]) + request.iv + size.to_bytes(width)
        return request._replace(iv=counter + first)

    traces = _traces(
        encrypt,
        decrypt,
        state_blocks=2,
        stream=True,
        start=lambda cipher, iv, j: (iv[0] + 1, cipher.encrypt(iv[1])),
        finish=lambda cipher, iv, tails: cipher.encrypt(iv[0]) ^ tails[0][1],
    )
    return Twin(
        traces,
        keying,
        iv="N",
        setup="S is the counter, and T the CBC-MAC. The IV is a nonce, from which come two blocks: "
        "N.S holds flags, the nonce and a count of 0, and N.T holds flags, the nonce and the "
        "message's length.",
        one_chain=True,
    )


def _tweakable_ofb(masks_output: bool) -> Twin:
    def step(cipher: Any, state: Any, block: Any) -> Step:
        tweak = state[1].double()
        stream = cipher.encrypt(state[0] ^ tweak)
        if masks_output:
            stream ^= tweak
        return (stream, tweak), block ^ stream

    return Twin(
        _traces(step, state_blocks=2, stream=True),
        None,
        sketch="It shows one of two keystreams, which are made side by side and both XORed into "
        "the message. Each has one half of the key in E, and starts its feedback S and its tweak T "
        "from the IV encrypted under the other half. The real doubling is little-endian, as in "
        "XTS.",
    )


def _sector_cbc() -> Twin:
    def keying(request: Request, size: int) -> Request:
        half = len(request.key) // 2
        iv = hmac.digest(request.key[half:], bytes(8), "sha256")[: request.block]
        return request._replace(key=request.key[:half], iv=iv)

    return Twin(
        _cbc(stream=True),
        keying,
        setup="E has the key's first half. The IV is the first 16 bytes of the HMAC-SHA-256 of the "
        "sector's number, under its second half.",
        sketch="It shows one sector, and leaves out the HMAC that makes each sector's IV. Every "
        "512-byte sector is a chain of its own, and sectors run in parallel in both directions.",
        whole_blocks=True,
    )


def _ecsc() -> Twin:
    return Twin(
        _ctr(),
        None,
        sketch="There is no block cipher. E stands for multiplying the key's point on an elliptic "
        "curve by the count S, which gives 40 bytes of keystream and not 16. The first count comes "
        "from a SHA-256 hash of the key and the IV.",
    )


TWINS: dict[str, Callable[[], Twin]] = {
    "cc": _cc,
    "cbc": lambda: Twin(_cbc()),
    "ctr": lambda: Twin(_ctr()),
    "ecb": _ecb,
    "ofb": _ofb,
    "ccm": _ccm,
    "xex-ofb": lambda: _tweakable_ofb(masks_output=True),
    "xe-ofb": lambda: _tweakable_ofb(masks_output=False),
    "sector-cbc": _sector_cbc,
    "ecsc": _ecsc,
}

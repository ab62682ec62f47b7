"""Counter Chain beside another interleaved CBC, and what cold caches cost each of them."""

from collections.abc import Callable, Iterator

from cryptography.hazmat.primitives.ciphers.modes import CBC

from ...coordinator import Coordinator
from ..words import size_text
from . import limits
from .buffers import IV, KEY, SIZES, Message, Peer, compare, openssl, ours
from .intel import Intel, UnavailableError
from .pairing import Contender, time_pairs
from .rows import Comparison, Row, Skipped
from .workspace import Workspace


def _after(preparation: Callable[[], object], contender: Contender) -> Contender:
    """The preparation is not timed."""

    def prepared() -> float:
        preparation()
        return contender()

    return prepared


def _against_openssl(
    workspace: Workspace, name: str, message: Message, contender: Contender
) -> Iterator[Row]:
    """If cold buffers are what holds a side back, `warm` gains all that `rerun` does."""
    peer, limit, size = openssl(message, CBC), limits.aes(14, 16), len(message.data)
    yield compare(workspace, name, message, contender, peer, (), limit)
    copy, sides = limits.copier(message.data, message.out), (contender, peer.contender)
    for state, (first, second) in {
        "warm": [_after(copy, side) for side in sides],
        "rerun": [_after(side, side) for side in sides],
    }.items():
        pairs = time_pairs(first, second, workspace.seconds)
        yield Comparison(f"{name} {state}, {size_text(size)}", size, peer.name, pairs, (), limit)


def multibuffer(workspace: Workspace) -> Iterator[Row]:
    """16 chains against Intel's library; then both against OpenSSL, plain and warmed"""
    try:
        intel = Intel(workspace.folder)
    except UnavailableError as lack:
        yield Skipped("cc/16 encrypt", str(lack))
        return
    with Coordinator(threads=1) as one:
        for message in map(Message, (1 << 20, SIZES[0])):
            cc = ours(one, message, mode="cc", key=KEY, iv=IV, processes=16)
            peer, limit = Peer("Intel", intel.chains(message)), limits.aes(14, 16)
            yield compare(workspace, "cc/16 encrypt", message, cc, peer, (1.1,), limit)
            yield from _against_openssl(workspace, "cc/16", message, cc)
            yield from _against_openssl(workspace, "Intel", message, peer.contender)

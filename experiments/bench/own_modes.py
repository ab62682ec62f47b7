"""Modes written as `BlockMode`s, against the built-in ones and OpenSSL's."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from cryptography.hazmat.primitives.ciphers.modes import CBC, CTR

from ...common import _native
from ...coordinator import BlockMode, Coordinator
from ..modes.classics import cbc_decrypt, cbc_encrypt, cc_finish, cc_start, ctr
from . import limits
from .buffers import IV, KEY, SIZES, Message, Peer, compare, openssl, ours
from .pairing import time_pairs, timed
from .rows import Comparison, Row, require_correct
from .workspace import Workspace

_TRACING_BUDGET = 0.005


def blockmode(workspace: Workspace) -> Iterator[Row]:
    """AES-256 modes written in Python, on one thread, against built-in cc and OpenSSL"""
    message = Message(SIZES[0])
    row = partial(compare, workspace)
    cbc = BlockMode("cbc", cbc_encrypt, cbc_decrypt)
    chains = BlockMode("chains", cbc_encrypt, cbc_decrypt, start=cc_start)
    counter = BlockMode("ctr", ctr, ctr, stream=True)

    with Coordinator(threads=1) as one:
        run = partial(ours, one, message, key=KEY, iv=IV)
        encrypt = partial(one.encrypt_raw, message.data, key=KEY, iv=IV)
        for mode in cbc, counter:
            require_correct(encrypt(mode=mode) == encrypt(mode=mode.name), mode.name)

        peer = Peer("cc/16", run(mode="cc"))
        yield row("cbc/16", message, run(mode=chains), peer, (0.25, 0.5), limits.aes(14, 16))
        peer = openssl(message, CBC)
        yield row("cbc/1", message, run(mode=cbc), peer, (0.35, 0.7), limits.aes(14, 1))
        peer = openssl(message, CTR)
        yield row("ctr", message, run(mode=counter), peer, (0.25, 0.5), limits.aes(14))
        peer = openssl(message, CBC, decrypt=True)
        yield row("cbc decrypt", message, run(mode=cbc, decrypt=True), peer, (), limits.aes(14))

        others: dict[str, dict[str, Any]] = {
            name: {"backend": name} for name in _native.backends()[1:] if "masked" not in name
        }
        others["des"] = {"cipher": "des", "key": KEY[:8], "iv": IV[:8]}
        for name, options in others.items():
            work, built_in = (run(mode=it, insecure=True, **options) for it in (chains, "cc"))
            yield row(f"cbc/16 {name}", message, work, Peer("cc/16", built_in), ())

    trace = timed(partial(BlockMode, "cc", cbc_encrypt, cbc_decrypt, cc_start, cc_finish))
    pairs = time_pairs(trace, lambda: _TRACING_BUDGET, workspace.seconds)
    yield Comparison("tracing cc", 0, "budget", pairs, (1,), None)

"""The Python API on one thread, from one buffer into another, against OpenSSL."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from cryptography.hazmat.decrepit.ciphers.modes import OFB
from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.ciphers.modes import CBC, CTR

from ...common import _native
from ...common.errors import CounterchainError
from ...common.platform.machine import core_count
from ...coordinator import Coordinator
from ..words import size_text
from . import limits
from .goals import by_width
from .pairing import Contender, time_pairs, timed
from .rows import Comparison, Limit, Row, Skipped, require_correct
from .workspace import Workspace, run

KEY, IV = bytes(range(32)), bytes(range(16))
SIZES = 4_000_000, (4 << 20) - 1
"""The second puts 16 processes a power of two apart, which is the worst case for a cache."""

_OVERHEAD_BYTES = 64  # For padding, counter and MAC; `update_into` wants a spare block too.


class Message:
    """Random plaintext, and the one output buffer that both contenders reuse."""

    def __init__(self, size: int) -> None:
        self.data, self.out = os.urandom(size), bytearray(size + _OVERHEAD_BYTES)
        self.calls = max(1, 400_000 // size)


class Peer(NamedTuple):
    name: str
    contender: Contender


def openssl(
    message: Message, mode: Callable[[bytes], Any], key: bytes = KEY, *, decrypt: bool = False
) -> Peer:
    """One message through `cryptography`, without padding."""
    blocks, out = memoryview(message.data)[: len(message.data) // 16 * 16], message.out

    def work() -> None:
        cipher = Cipher(AES(key), mode(IV))
        context = cipher.decryptor() if decrypt else cipher.encryptor()
        context.update_into(blocks, out)
        context.finalize()

    return Peer(mode(IV).name + " dec" * decrypt, timed(work, message.calls))


def ours(
    coordinator: Coordinator, message: Message, *, decrypt: bool = False, **options: Any
) -> Contender:
    """One call of the API, after checking that its output decrypts to the plaintext."""
    data, out = message.data, message.out
    ciphertext = bytes(coordinator.encrypt_raw(data, out=out, **options))
    # `masked` has no inverse, and another back end is a better check anyway.
    tuned: dict[str, Any] = options | {"backend": None}
    restored = coordinator.decrypt_raw(ciphertext, out=out, **tuned)
    require_correct(
        bytes(restored) == data and data[:16] not in ciphertext[:48], str(options["mode"])
    )
    if decrypt:
        return timed(partial(coordinator.decrypt_raw, ciphertext, out=out, **options))
    return timed(partial(coordinator.encrypt_raw, data, out=out, **options), message.calls)


def compare(
    workspace: Workspace,
    work: str,
    message: Message,
    contender: Contender,
    peer: Peer,
    goals: tuple[float, ...],
    limit: Limit | None = None,
) -> Comparison:
    size = len(message.data)
    pairs = time_pairs(contender, peer.contender, workspace.seconds)
    copying = limits.copying(message.data, message.out, peer.contender, workspace.seconds / 2)
    limit = limits.lowest(limit, copying)
    shown = f"{size_text(size + 1)}−1" if size == SIZES[1] else size_text(size)
    return Comparison(f"{work}, {shown}", size, peer.name, pairs, goals, limit)


def aes(workspace: Workspace) -> Iterator[Row]:
    """AES-256 on one thread, against OpenSSL's modes"""
    floor = 10 if _native.resolve("aes", None).startswith("vaes") else 5
    usual, strided = map(Message, SIZES)
    mebibyte = Message(1 << 20)

    def encrypt(message: Message, processes: int, mode: type, *goals: float) -> Comparison:
        work = ours(one, message, mode="cc", key=KEY, iv=IV, processes=processes)
        peer, limit = openssl(message, mode), limits.aes(14, processes)
        return compare(workspace, f"cc/{processes} encrypt", message, work, peer, goals, limit)

    with Coordinator(threads=1) as one:
        yield encrypt(Message(4000), 16, CBC, 1)
        yield encrypt(mebibyte, 16, CBC, by_width(14, 9))
        yield encrypt(mebibyte, 16, CTR, 1.3)
        yield encrypt(usual, 16, CBC, by_width(14, 9))
        yield encrypt(usual, 16, CTR, 1.3)
        yield encrypt(strided, 16, CBC, floor)
        yield encrypt(Message(64 << 20), 16, CBC, 9)
        for processes, goal in (8, 6), (1, 0.95):
            yield encrypt(usual, processes, CBC, goal)
            yield encrypt(strided, processes, CBC, goal)
        for message in usual, strided:
            work = ours(one, message, decrypt=True, mode="cc", key=KEY)
            peer = openssl(message, CBC, decrypt=True)
            yield compare(workspace, "cc/16 decrypt", message, work, peer, (0.8, 1), limits.aes(14))
        for message in usual, strided:
            expected = Cipher(AES(KEY), CTR(IV)).encryptor().update(message.data)
            require_correct(
                one.encrypt_raw(message.data, mode="ctr", key=KEY, iv=IV) == expected, "ctr"
            )
            work, peer = ours(one, message, mode="ctr", key=KEY, iv=IV), openssl(message, CTR)
            limit = limits.aes(12)  # Neighbouring counters share their first two rounds.
            yield compare(workspace, "ctr", message, work, peer, (1,), limit)


def des(workspace: Workspace) -> Iterator[Row]:
    """DES on one thread, against `openssl enc -des-cbc` less its start-up"""
    # `cryptography` has only triple DES, which would triple our ratio.
    key, iv, source = KEY[:8], IV[:8], workspace.folder / "des"
    command = ["openssl", "enc", "-des-cbc", "-K", key.hex(), "-iv", iv.hex(), "-bufsize", "65536"]
    command += ["-provider", "legacy", "-provider", "default", "-in"]
    if not shutil.which("openssl"):
        yield Skipped("cc/16 encrypt", "openssl is not installed")
        return
    try:
        run([*command, os.devnull])
    except CounterchainError:
        yield Skipped("cc/16 encrypt", "this openssl has no legacy provider, and so no DES")
        return

    full, empty = (timed(partial(run, [*command, path])) for path in (source, os.devnull))
    peer = Peer("DES-CBC", lambda: full() - empty())
    goals = 2, (5 if _native.resolve("des", None) == "des-avx512" else 2.4)
    options: dict[str, Any] = {"cipher": "des", "key": key, "iv": iv, "insecure": True}
    with Coordinator(threads=1) as one:
        for message in map(Message, SIZES):
            source.write_bytes(message.data)
            expected = run([*command, source], subprocess.PIPE)
            require_correct(one.encrypt_raw(message.data, mode="cbc", **options) == expected, "DES")
            work = ours(one, message, mode="cc", **options)
            yield compare(workspace, "cc/16 encrypt", message, work, peer, goals)


def modes(workspace: Workspace) -> Iterator[Row]:
    """Tweakable OFB and sector CBC on one thread, against OpenSSL's AES-256"""
    message = Message(SIZES[0])
    with Coordinator(threads=1) as one:
        for mode in "xex-ofb", "xe-ofb":
            work, peer = ours(one, message, mode=mode, key=KEY, iv=IV), openssl(message, OFB)
            yield compare(workspace, mode, message, work, peer, (1.4,), limits.aes(20, chains=2))
        for size, goal in (512, by_width(8, 4.5)), (4096, by_width(12, 7)):
            work = ours(one, message, mode="sector-cbc", key=KEY + KEY[::-1], sector_size=size)
            peer, limit = openssl(message, CBC), limits.aes(14)
            yield compare(workspace, f"sector-cbc {size}", message, work, peer, (goal,), limit)


def slow(workspace: Workspace) -> Iterator[Row]:
    """Masked AES-128 and ECSC, against OpenSSL's AES-128 and on two threads"""
    message = Message(SIZES[0])
    kinds: list[tuple[str, float, dict[str, Any]]] = [
        ("masked", 0.12, {"mode": "ecb", "backend": "masked"}),
        ("ecsc", 0.10, {"mode": "ecsc", "iv": IV}),
    ]
    with Coordinator(threads=1) as one, Coordinator(threads=2) as two:
        for name, goal, options in kinds:
            alone, both = (
                ours(coordinator, message, key=KEY[:16], insecure=True, **options)
                for coordinator in (one, two)
            )
            yield compare(workspace, name, message, alone, openssl(message, CBC, KEY[:16]), (goal,))
            if core_count() < 2:
                yield Skipped(f"{name}, 2 threads", "this machine has one core")
            else:
                peer = Peer("alone", alone)
                yield compare(workspace, f"{name}, 2 threads", message, both, peer, (1.7,))

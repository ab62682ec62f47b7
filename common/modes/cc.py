"""Counter Chain: El-Semary and Azim, "Counter Chain: A New Block Cipher Mode of Operation".

Up to 16 CBC chains, the paper's processes, whose last blocks (tails) are chained into a MAC. The
chains take the message's whole blocks. The native `Framing` does the rest, before and after them.
"""

from .. import _native
from .._native import Framing
from ..errors import AuthenticationError
from ..kernels import refusal
from ..ranges import Data
from . import cbc
from .base import Allocate, Chains, Job, Mode, Request, wrong_length


def encrypt(job: Job, request: Request) -> None:
    cipher, key, iv, backend, processes = request[:5]
    plaintext, block = job.whole(), len(iv)
    size = len(plaintext) - len(plaintext) % block
    framing = Framing.to_encrypt(cipher, backend, key, iv, processes, size)
    job.reserve(size + 3 * block)
    job.write(0, framing.head)

    kernel = request.kernel("cbc-encrypt")
    chains = Chains(kernel, framing.ivs, plaintext[:size], block, framing.chains, framing.stride)
    job.run(chains)

    tails = bytes(chains.last_states)
    ending = framing.seal(tails, bytes(plaintext[size:]))
    job.write(block + size, ending)
    job.watcher.chained(tails, ending)


def decrypt(job: Job, request: Request) -> None:
    data, block = job.whole(), request.block
    _check_length(data, block)
    head, body, ending = bytes(data[:block]), data[block : -2 * block], bytes(data[-2 * block :])
    try:
        framing = Framing.to_decrypt(
            request.cipher, request.backend, request.key, head, None, len(body)
        )
    except ValueError as error:  # The back end has no inverse.
        raise refusal(error) from None
    ivs, stride = framing.ivs, framing.stride

    # The tails are ciphertext, so the MAC and the padding are judged before any task runs.
    tails = b""
    for j in range(framing.chains):
        chain = body[j * stride : (j + 1) * stride]
        tails += cbc.seek(ivs[j * block : (j + 1) * block], chain, len(chain))
    if (rest := framing.open(tails, ending)) is None:
        raise _refused()

    job.reserve(len(body) + len(rest))
    kernel = request.kernel("cbc-decrypt", seek=cbc.seek)
    job.run(Chains(kernel, ivs, body, 0, framing.chains, stride))
    job.write(len(body), rest)
    job.watcher.chained(tails, ending)


def encrypt_directly(request: Request, data: memoryview, allocate: Allocate) -> None:
    cipher, key, iv, backend, processes = request[:5]
    out = allocate((len(data) // len(iv) + 3) * len(iv))
    _native.encrypt_cc(cipher, backend, key, iv, processes, data, out)


def decrypt_directly(request: Request, data: memoryview, allocate: Allocate) -> None:
    _check_length(data, request.block)
    message = request.cipher, request.backend, request.key, data
    try:
        size = _native.decrypt_cc(*message, None)
    except ValueError as error:
        raise refusal(error) from None
    if size is None or _native.decrypt_cc(*message, allocate(size)) != size:
        raise _refused()


def _check_length(data: Data, block: int) -> None:
    if len(data) < 3 * block or len(data) % block:
        raise wrong_length(
            f"a cc message is three or more whole blocks of {block} bytes, and this is not"
        )


def _refused() -> AuthenticationError:
    return AuthenticationError(
        "the message's MAC, padding or process count is wrong",
        "check the key, --mode and --cipher; otherwise it was cut short or damaged",
    )


CC = Mode(
    "cc",
    encrypt,
    decrypt,
    "Counter Chain: up to 16 CBC chains, and a MAC over their tails.",
    iv_optional=True,
    always_pads=True,
    encrypt_directly=encrypt_directly,
    decrypt_directly=decrypt_directly,
)

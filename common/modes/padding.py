"""PKCS#7, and the streaming that `cbc` and `ecb` share because of it."""

from collections.abc import Iterator
from itertools import chain, pairwise

from cryptography.hazmat.primitives.padding import PKCS7

from ..errors import AuthenticationError, CounterchainError
from ..kernels import Kernel
from ..ranges import Data
from .base import Chains, Job, Request, wrong_length


def pad(rest: bytes, block: int) -> bytes:
    """The final block of a message that has `rest` left after its whole blocks."""
    missing = block - len(rest)
    return rest + bytes([missing]) * missing


def unpad(final: bytes, uses_iv: bool, chained: bool = False) -> bytes:
    """What a final block holds of the message. The flags say what else could be wrong."""
    unpadder = PKCS7(8 * len(final)).unpadder()
    try:
        return unpadder.update(final) + unpadder.finalize()
    except ValueError:
        raise AuthenticationError(
            "the padding is wrong",
            f"check the key, {'the IV, ' * uses_iv}{'--chains, ' * chained}--mode and --cipher, "
            "and give --no-pad if it was encrypted so; otherwise it was cut short",
        ) from None


def check_unpadded(rest: bytes, request: Request) -> None:
    """`rest` is the plaintext past the whole blocks."""
    if rest and not request.pad:
        raise CounterchainError(
            f"the input is not a whole number of {request.block}-byte blocks", "leave out --no-pad"
        )


def check_ciphertext(chunk: Data, request: Request) -> None:
    if len(chunk) % request.block:
        raise wrong_length(f"the ciphertext is not a whole number of {request.block}-byte blocks")
    if request.pad and not chunk:
        raise AuthenticationError(
            "the ciphertext is empty", "even an empty message pads to a block"
        )


def encrypt_blocks(job: Job, request: Request, kernel: Kernel) -> None:
    """Encrypt the whole blocks, then the padding."""
    block, end, rest = request.block, 0, b""

    def whole_blocks() -> Iterator[Data]:
        nonlocal end, rest
        for chunk in job.chunks(block):
            whole = len(chunk) - len(chunk) % block
            end, rest = end + whole, bytes(chunk[whole:])
            check_unpadded(rest, request)
            yield chunk[:whole]

    if job.size is not None and request.pad:
        job.reserve(job.size - job.size % block + block)
    job.run(chains := Chains(kernel, request.iv, whole_blocks()))
    if request.pad:
        job.write(end, kernel.apply(bytes(chains.last_states), pad(rest, block)))


def decrypt_blocks(job: Job, request: Request, kernel: Kernel) -> None:
    """Undo `encrypt_blocks`. The last chunk is judged before any of it is released."""
    block, end, rest = request.block, 0, b""

    def all_but_the_padding() -> Iterator[Data]:
        nonlocal end, rest
        state = request.iv
        assert kernel.seek
        for chunk, following in pairwise(chain(job.chunks(block), [None])):
            assert chunk is not None
            check_ciphertext(chunk, request)
            size = len(chunk) - block if request.pad and following is None else len(chunk)
            end, state = end + size, kernel.seek(state, chunk, size)
            if size < len(chunk):
                final = kernel.apply(state, bytes(chunk[size:]))
                rest = unpad(final, uses_iv=bool(request.iv) and not end)
                if job.size is not None:
                    job.reserve(end + len(rest))
            yield chunk[:size]

    job.run(Chains(kernel, request.iv, all_but_the_padding()))
    job.write(end, rest)

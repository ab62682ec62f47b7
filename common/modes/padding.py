"""PKCS#7, and the streaming that `cbc` and `ecb` share because of it."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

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
    from cryptography.hazmat.primitives.padding import PKCS7

    unpadder = PKCS7(8 * len(final)).unpadder()
    try:
        return unpadder.update(final) + unpadder.finalize()
    except ValueError:
        raise AuthenticationError(
            "the padding is wrong",
            f"check the key, {'the IV, ' * uses_iv}{'--chains, ' * chained}--mode and --cipher, "
            "and give --no-pad if it was encrypted so; otherwise it was cut short",
        ) from None


class WholeBlocks:
    """The whole blocks of a plaintext's chunks, and once they have been taken, what is left."""

    def __init__(self, chunks: Iterable[Data], block: int, may_leave_rest: bool) -> None:
        self._chunks, self._block, self._may_leave_rest = chunks, block, may_leave_rest
        self.size, self.rest = 0, b""

    def __iter__(self) -> Iterator[Data]:
        for chunk in self._chunks:
            whole = len(chunk) - len(chunk) % self._block
            self.size, self.rest = self.size + whole, bytes(chunk[whole:])
            if self.rest and not self._may_leave_rest:
                raise CounterchainError(
                    f"the input is not a whole number of {self._block}-byte blocks",
                    "leave out --no-pad",
                )
            yield chunk[:whole]


def check_ciphertext(chunk: Data, request: Request) -> None:
    if len(chunk) % request.block:
        raise wrong_length(f"the ciphertext is not a whole number of {request.block}-byte blocks")
    if request.pad and not chunk:
        raise AuthenticationError(
            "the ciphertext is empty", "even an empty message pads to a block"
        )


def encrypt_blocks(job: Job, request: Request, kernel: Kernel) -> None:
    """Encrypt the whole blocks, then the padding."""
    block = request.block
    blocks = WholeBlocks(job.chunks(block), block, request.pad)
    if job.size is not None and request.pad:
        job.reserve(job.size - job.size % block + block)
    job.run(chains := Chains(kernel, request.iv, iter(blocks)))
    if request.pad:
        job.write(blocks.size, kernel.apply(bytes(chains.last_states), pad(blocks.rest, block)))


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

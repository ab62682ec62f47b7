"""PKCS#7, and the streaming that `cbc` and `ecb` share because of it."""

from collections.abc import Iterator

from cryptography.hazmat.primitives.padding import PKCS7

from ..errors import AuthenticationError, CounterchainError
from ..ranges import Payload
from ..tasks import Kernel
from .base import Job, Lanes, Request, Step


def pad(rest: bytes, block: int) -> bytes:
    """The final block of a message that has `rest` left after its whole blocks."""
    missing = block - len(rest)
    return rest + bytes([missing]) * missing


def unpad(final: bytes) -> bytes | None:
    """What a final block holds of the message, or None if its padding is wrong."""
    unpadder = PKCS7(8 * len(final)).unpadder()
    try:
        return unpadder.update(final) + unpadder.finalize()
    except ValueError:
        return None


def encrypt_blocks(job: Job, request: Request, kernel: Kernel) -> None:
    """Encrypt whole blocks, then the padding. With an IV they are one chain; without, unrelated."""
    block, chain = request.block, Lanes(kernel, request.iv)
    end, rest = 0, b""

    def steps() -> Iterator[Step]:
        nonlocal end, rest
        for offset, data, _ in job.pieces(block, spread=not request.iv):
            whole = len(data) - len(data) % block
            end, rest = offset + whole, bytes(data[whole:])
            if rest and not request.pad:
                raise _ragged_plaintext(block)
            yield Step(chain if request.iv else Lanes(kernel), (data[:whole],), (offset,))

    if job.size is not None:
        if request.pad:
            job.reserve(job.size - job.size % block + block)
        elif job.size % block:
            raise _ragged_plaintext(block)
    job.transform(steps())
    if request.pad:
        job.write(end, kernel.apply(chain.states, pad(rest, block)))


def decrypt_blocks(job: Job, request: Request, kernel: Kernel) -> None:
    """Undo `encrypt_blocks`. Every piece needs only the ciphertext block before it."""
    block = request.block
    held_back = block if request.pad else 0
    end, rest = 0, b""

    def state_after(data: Payload, before: bytes) -> bytes:
        return bytes(data[-block:]) if before and len(data) else before

    def ending(data: Payload, before: bytes) -> bytes:
        if len(data) % block or len(data) < held_back:
            raise CounterchainError(
                f"the ciphertext is not a whole number of {block}-byte blocks",
                "it was cut short, or made with another mode or cipher",
            )
        if not request.pad:
            return b""
        state = state_after(data[:-block], before)
        if (last := unpad(kernel.apply(state, bytes(data[-block:])))) is None:
            raise AuthenticationError(
                "the padding is wrong",
                "check the key, the IV and the mode, and whether it needs --no-pad",
            )
        return last

    def steps() -> Iterator[Step]:
        nonlocal end, rest
        state = request.iv
        for offset, data, last in job.pieces(block, spread=True):
            if last:
                rest = ending(data, state)
                data = data[: len(data) - held_back]
                end = offset + len(data)
            yield Step(Lanes(kernel, state), (data,), (offset,))
            state = state_after(data, state)

    if job.size is not None:  # A file's end can be judged before anything is written.
        job.reserve(job.size - held_back + len(ending(job.whole(), request.iv)))
    job.transform(steps())
    job.write(end, rest)


def _ragged_plaintext(block: int) -> CounterchainError:
    return CounterchainError(
        f"the input is not a whole number of {block}-byte blocks", "leave out --no-pad"
    )

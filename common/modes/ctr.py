"""Counter mode (NIST SP 800-38A): one chain that can start at any block, in both directions."""

from ..ranges import Data
from .base import Allocate, Chains, Job, Mode, Request


def advanced(counter: bytes, offset: int) -> bytes:
    """The counter that lies `offset` bytes into the keystream."""
    block = len(counter)
    return ((int.from_bytes(counter) + offset // block) % (1 << 8 * block)).to_bytes(block)


def seek(counter: bytes, _: Data, offset: int) -> bytes:
    return advanced(counter, offset)


def crypt(job: Job, request: Request) -> None:
    kernel = request.kernel("ctr", seek=seek)
    job.run(Chains(kernel, request.iv, job.chunks(kernel.unit)))


def crypt_directly(request: Request, data: memoryview, allocate: Allocate) -> None:
    request.kernel("ctr").run(request.iv, data, allocate(len(data)))


CTR = Mode(
    "ctr",
    crypt,
    crypt,
    "Counter mode: every block in parallel.",
    encrypt_directly=crypt_directly,
    decrypt_directly=crypt_directly,
)

"""Electronic code book (NIST SP 800-38A): every block alone."""

from .base import Job, Mode, Request
from .padding import decrypt_blocks, encrypt_blocks


def _no_state(*_: object) -> bytes:
    return b""


def encrypt(job: Job, request: Request) -> None:
    encrypt_blocks(job, request, request.kernel("ecb-encrypt", seek=_no_state))


def decrypt(job: Job, request: Request) -> None:
    decrypt_blocks(job, request, request.kernel("ecb-decrypt", seek=_no_state))


ECB = Mode(
    "ecb",
    encrypt,
    decrypt,
    "Electronic code book: every block alone.",
    iv_bytes=(0,),
    weakness="shows which blocks of a message are equal",
)

"""Electronic code book (NIST SP 800-38A): every block alone."""

from .base import Job, Mode, Request
from .padding import decrypt_blocks, encrypt_blocks


def encrypt(job: Job, request: Request) -> None:
    encrypt_blocks(job, request, request.kernel("ecb-encrypt"))


def decrypt(job: Job, request: Request) -> None:
    decrypt_blocks(job, request, request.kernel("ecb-decrypt"))


ECB = Mode(
    "ecb", encrypt, decrypt, iv_bytes=(0,), weakness="shows which blocks of a message are equal"
)

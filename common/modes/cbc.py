"""Cipher block chaining (NIST SP 800-38A): one serial lane to encrypt, any number to decrypt."""

from .padding import decrypt_blocks, encrypt_blocks
from .plan import Job, Mode, Request


def encrypt(job: Job, request: Request) -> None:
    encrypt_blocks(job, request, request.kernel("cbc-encrypt"))


def decrypt(job: Job, request: Request) -> None:
    decrypt_blocks(job, request, request.kernel("cbc-decrypt"))


CBC = Mode("cbc", encrypt, decrypt)

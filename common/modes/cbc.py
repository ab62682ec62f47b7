"""Cipher block chaining (NIST SP 800-38A): one serial lane to encrypt, any number to decrypt."""

from .base import Job, Mode, Request
from .padding import decrypt_blocks, encrypt_blocks


def encrypt(job: Job, request: Request) -> None:
    encrypt_blocks(job, request, request.kernel("cbc-encrypt"))


def decrypt(job: Job, request: Request) -> None:
    decrypt_blocks(job, request, request.kernel("cbc-decrypt"))


CBC = Mode("cbc", encrypt, decrypt)

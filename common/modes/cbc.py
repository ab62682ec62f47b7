"""Cipher block chaining (NIST SP 800-38A). Decryption can start at any block."""

from ..ranges import Data
from .base import Job, Mode, Request
from .padding import decrypt_blocks, encrypt_blocks


def seek(iv: bytes, ciphertext: Data, offset: int) -> bytes:
    """A chain's state is the ciphertext block before, and at first the IV."""
    return bytes(ciphertext[offset - len(iv) : offset]) if offset else iv


def encrypt(job: Job, request: Request) -> None:
    encrypt_blocks(job, request, request.kernel("cbc-encrypt"))


def decrypt(job: Job, request: Request) -> None:
    decrypt_blocks(job, request, request.kernel("cbc-decrypt", seek=seek))


CBC = Mode("cbc", encrypt, decrypt, "Cipher block chaining: one serial chain.")

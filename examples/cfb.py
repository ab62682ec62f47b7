"""Cipher feedback (NIST SP 800-38A), a whole block at a time. Decryption runs in parallel."""

from counterchain import BlockMode


def encrypt(cipher, state, plain):
    block = cipher.encrypt(state) ^ plain
    return block, block


def decrypt(cipher, state, block):
    return block, cipher.encrypt(state) ^ block


CFB = BlockMode("cfb", encrypt, decrypt, stream=True)

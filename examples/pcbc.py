"""Propagating CBC in up to 16 chains: a damaged block garbles the rest of its chain."""

from counterchain import BlockMode


def encrypt(cipher, state, plain):
    block = cipher.encrypt(state ^ plain)
    return plain ^ block, block


def decrypt(cipher, state, block):
    plain = cipher.decrypt(block) ^ state
    return plain ^ block, plain


PCBC = BlockMode("pcbc", encrypt, decrypt, start=lambda cipher, iv, j: cipher.encrypt(iv + j))

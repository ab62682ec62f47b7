"""Infinite garble extension. Its state, like its IV, is the last ciphertext and plaintext."""

from counterchain import BlockMode


def encrypt(cipher, state, plain):
    last_block, last_plain = state
    block = cipher.encrypt(plain ^ last_block) ^ last_plain
    return (block, plain), block


def decrypt(cipher, state, block):
    last_block, last_plain = state
    plain = cipher.decrypt(block ^ last_plain) ^ last_block
    return (block, plain), plain


IGE = BlockMode("ige", encrypt, decrypt, state_blocks=2)

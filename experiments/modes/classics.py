"""The functions of the classic modes, as a `BlockMode` takes them."""

from collections.abc import Sequence

from ...common.modes.own.symbols import Block, Cipher


def cbc_encrypt(cipher: Cipher, state: Block, plain: Block) -> tuple[Block, Block]:
    block = cipher.encrypt(state ^ plain)
    return block, block


def cbc_decrypt(cipher: Cipher, state: Block, block: Block) -> tuple[Block, Block]:
    return block, cipher.decrypt(block) ^ state


def ctr(cipher: Cipher, counter: Block, block: Block) -> tuple[Block, Block]:
    return counter + 1, block ^ cipher.encrypt(counter)


def cc_start(cipher: Cipher, counter: Block, j: int) -> Block:
    return cipher.encrypt(counter + j)


def cc_finish(cipher: Cipher, mac: Block, tails: Sequence[Block]) -> Block:
    for tail in tails:
        mac = cipher.encrypt(mac ^ tail)
    return mac

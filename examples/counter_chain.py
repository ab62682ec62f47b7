"""Counter Chain's chains and MAC, with the paper's counter as the IV.

The built-in `cc` also writes the number of chains, less one, into the counter's top four bits, and
sends the encrypted counter first. Given such a counter, this makes the rest of its output.
"""

from counterchain import BlockMode


def start(cipher, counter, j):
    return cipher.encrypt(counter + j)


def encrypt(cipher, state, plain):
    block = cipher.encrypt(state ^ plain)
    return block, block


def decrypt(cipher, state, block):
    return block, cipher.decrypt(block) ^ state


def finish(cipher, counter, tails):
    mac = counter
    for tail in tails:
        mac = cipher.encrypt(mac ^ tail)
    return mac


COUNTER_CHAIN = BlockMode("counter-chain", encrypt, decrypt, start=start, finish=finish)

"""The program that every machine runs: `guest.py QUESTIONS`. It prints its answers as JSON.

It is not told the right answers. It imports little, since Bochs takes long over each module.
"""

import json
import pickle
import sys
from binascii import crc32

import counterchain
from counterchain.common import _native


def cbc_encrypt(cipher, previous, plain):
    block = cipher.encrypt(plain ^ previous)
    return block, block


def cbc_decrypt(cipher, previous, block):
    return block, cipher.decrypt(block) ^ previous


COORDINATOR = counterchain.Coordinator(threads=1)
TRACED = {"traced cbc": counterchain.BlockMode("traced", cbc_encrypt, cbc_decrypt)}


def machine():
    return {
        "extension": _native.__file__,
        "aes": _native.resolve("aes", None),
        "des": _native.resolve("des", None),
        "backends": _native.backends(),
    }


def kernel(name, cipher, key, states, data, stride=0, in_place=False, backend=None):
    out = bytearray(data if in_place else len(data))
    states = _native.run(name, cipher, backend, key, states, out if in_place else data, out, stride)
    return crc32(states, crc32(out))


def raw(direction, data, mode, **options):
    crypt = getattr(COORDINATOR, f"{direction}_raw")
    return crc32(crypt(data, mode=TRACED.get(mode, mode), **options))


def decrypt(data, **secret):
    return crc32(counterchain.decrypt(data, **secret))


def encrypt(data, **secret):
    return counterchain.encrypt(data, **secret).hex()


def read_disk(path, **secret):
    with counterchain.open_disk(path, **secret) as disk:
        return crc32(disk.read())


def answer(function, arguments, options):
    try:
        return globals()[function](*arguments, **options)
    except (counterchain.CounterchainError, ValueError) as error:
        return type(error).__name__


with open(sys.argv[1], "rb") as file, COORDINATOR:
    print(json.dumps([answer(*question) for question in pickle.load(file)]))

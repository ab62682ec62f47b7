"""Modes and the file format over `cryptography` and `pyrage`, written from the docs."""

import hashlib
import hmac
import struct
import zlib
from contextlib import suppress

import pyrage
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF


def cipher(key, mode):
    return Cipher(TripleDES(key * 3) if len(key) == 8 else algorithms.AES(key), mode)


def ctr(key, iv, data):
    return cipher(key, modes.CTR(iv)).encryptor().update(data)


def sector_cbc(key, data, sector_size=512, first_sector=0):
    aes_key, iv_key = key[: len(key) // 2], key[len(key) // 2 :]
    sectors = []
    for number, at in enumerate(range(0, len(data), sector_size), first_sector):
        iv = hmac.digest(iv_key, number.to_bytes(8, "little"), "sha256")[:16]
        encryptor = cipher(aes_key, modes.CBC(iv)).encryptor()
        sectors.append(encryptor.update(data[at : at + sector_size]))
    return b"".join(sectors)


def process_iv(key, counter, j):
    bits = 8 * len(counter) - 4
    top, low = divmod(int.from_bytes(counter), 1 << bits)
    block = (top << bits | (low + j) % (1 << bits)).to_bytes(len(counter))
    return cipher(key, modes.ECB()).encryptor().update(block)


def cc_encrypt(key, iv, plaintext, processes):
    b = len(iv)
    missing = b - len(plaintext) % b
    padded = plaintext + bytes([missing]) * missing
    stride = -(-len(padded) // b // processes) * b
    parts = [padded[at : at + stride] for at in range(0, len(padded), stride)]
    counter = bytes([(len(parts) - 1) << 4 | iv[0] & 15]) + iv[1:]
    chains = [
        cipher(key, modes.CBC(process_iv(key, counter, j))).encryptor().update(part)
        for j, part in enumerate(parts, 1)
    ]
    tails = b"".join(chain[-b:] for chain in chains)
    mac = cipher(key, modes.CBC(counter)).encryptor().update(tails)[-b:]
    return process_iv(key, counter, 0) + b"".join(chains) + mac


def sealed_segment(keys, place, iv, plaintext, processes):
    """`place` is the label and the byte `last`."""
    return authenticated(keys, place, cc_encrypt(keys[:32], iv, plaintext, processes), processes)


def authenticated(keys, place, message, processes):
    tag_key, segment_key, blocks = keys[32:64], keys[64:96], len(message) // 16 - 2
    head, body, ending = message[:16], message[16:-32], message[-32:]
    stride = 16 * -(-blocks // processes)
    tags = b"".join(
        AESGCM(tag_key).encrypt(place[:8] + j.to_bytes(4), b"", body[start : start + stride])
        for j, start in enumerate(range(0, 16 * blocks, stride), 1)
    )
    return place[:16] + message + hmac.digest(segment_key, place + head + ending + tags, "sha256")


def hkdf(secret, salt, info, size=32):
    return HKDF(SHA256(), size, salt, info).derive(secret)


def stretched(passphrase, memory, passes, lanes, salt):
    costs = {"iterations": passes, "lanes": lanes, "memory_cost": memory}
    return Argon2id(salt=salt, length=32, **costs).derive(passphrase.encode())


def key_id(key):
    return hashlib.sha256(b"counterchain key id" + key).digest()[:4]


def slot_key(input_key, salt, place):
    return hkdf(input_key, salt, b"counterchain slot 2" + bytes([place]))


def slots_of(data):
    """The kind and the body of each slot of a version 2 header."""
    at = 56
    for _ in range(data[14]):
        kind, size = struct.unpack_from(">BI", data, at)
        at += 5 + size
        yield kind, data[at - size : at]


def unwrapped(data, key, passphrase, identity):
    for place, (kind, body) in enumerate(slots_of(data)):
        if kind == 3 and identity:
            with suppress(pyrage.DecryptError):
                return pyrage.decrypt(body, [identity])
        if kind == 2 and passphrase:
            input_key = stretched(passphrase, *struct.unpack_from(">III32s", body))
        elif kind == 1 and key and body[:4] == key_id(key):
            input_key = key
        else:
            continue
        with suppress(InvalidTag):
            wrapper = AESGCM(slot_key(input_key, data[24:56], place))
            return wrapper.decrypt(bytes(12), body[-144:], None)
    raise AssertionError("no slot fits")


def read_header(data, key=None, passphrase=None, identity=None):
    """Its length, and the file's keys."""
    if data[:14] == b"counterchain\0\1":
        if data[14]:
            key = stretched(passphrase, *struct.unpack_from(">III32s", data, 20))
        size, keys = 100, hkdf(key, data[32:64], b"counterchain file 1", 128)
        mac_key = keys[96:]
    else:
        assert data[:14] == b"counterchain\0\2"
        size, keys = int.from_bytes(data[20:24]), unwrapped(data, key, passphrase, identity)
        mac_key = hkdf(keys, data[24:56], b"counterchain header 2")
    fields, mac, checksum = struct.unpack_from(f">{size - 36}s32sI", data)
    assert (mac, checksum) == (hmac.digest(mac_key, fields, "sha256"), zlib.crc32(fields + mac))
    return size, keys


def read_file(data, key=None, passphrase=None, identity=None):
    """A stranger's reader for docs/file-format.md. The identity is one of `pyrage`'s."""
    at, keys = read_header(data, key, passphrase, identity)
    cipher_key, (processes, full) = keys[:32], struct.unpack_from(">BI", data, 15)
    plaintext, number, size = b"", 0, full
    while size == full:
        label = data[at : at + 16]
        found, size, checksum = struct.unpack(">QII", label)
        assert (found, checksum) == (number, zlib.crc32(label[:12]))
        blocks = size // 16 + 1
        head, body, ending, stored = struct.unpack_from(
            f"16s{16 * blocks - 16}s32s32s", data, at + 16
        )
        stride = 16 * -(-blocks // processes)
        starts = list(enumerate(range(0, 16 * blocks, stride), 1))
        counter = cipher(cipher_key, modes.ECB()).decryptor().update(head)
        segment = b"".join(
            cipher(cipher_key, modes.CBC(process_iv(cipher_key, counter, j)))
            .decryptor()
            .update((body + ending[:16])[start:][:stride])
            for j, start in starts
        )[:size]
        place = label + bytes([size < full])
        sealed = sealed_segment(keys[:96], place, counter, segment, processes)
        assert sealed == label + head + body + ending + stored
        plaintext, at, number = plaintext + segment, at + 16 * blocks + 80, number + 1
    assert at == len(data)
    return plaintext

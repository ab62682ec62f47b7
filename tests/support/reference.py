"""Counter Chain and the file format over `cryptography` alone, written from the docs."""

import hmac
import struct
import zlib

from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF


def cipher(key, mode):
    return Cipher(TripleDES(key * 3) if len(key) == 8 else algorithms.AES(key), mode)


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
    cipher_key, tag_key, segment_key = struct.unpack("32s32s32s", keys)
    message, blocks = cc_encrypt(cipher_key, iv, plaintext, processes), len(plaintext) // 16 + 1
    head, body, ending = message[:16], message[16:-32], message[-32:]
    stride = 16 * -(-blocks // processes)
    tags = b"".join(
        AESGCM(tag_key).encrypt(place[:8] + j.to_bytes(4), b"", body[start : start + stride])
        for j, start in enumerate(range(0, 16 * blocks, stride), 1)
    )
    return place[:16] + message + hmac.digest(segment_key, place + head + ending + tags, "sha256")


def read_file(data, key=None, passphrase=None):
    """A stranger's reader for docs/file-format.md."""
    fields = struct.unpack_from(">12sHBBIIII32s32sI", data)
    magic, version, kind, processes, full, memory, passes, lanes, salt, mac, checksum = fields
    assert (magic, version, checksum) == (b"counterchain", 1, zlib.crc32(data[:96]))
    if kind:
        costs = {"iterations": passes, "lanes": lanes, "memory_cost": memory}
        key = Argon2id(salt=salt, length=32, **costs).derive(passphrase.encode())
    keys = HKDF(SHA256(), 128, salt, b"counterchain file 1").derive(key)
    cipher_key, header_key = keys[:32], keys[96:]
    assert mac == hmac.digest(header_key, data[:64], "sha256")

    plaintext, at, number, size = b"", 100, 0, full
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

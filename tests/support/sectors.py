"""Sector CBC made of OpenSSL's CBC and the standard library's HMAC."""

import hmac

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


def sector_cbc(key, data, sector_size=512, first_sector=0):
    aes_key, iv_key = key[: len(key) // 2], key[len(key) // 2 :]
    sectors = []
    for number, at in enumerate(range(0, len(data), sector_size), first_sector):
        iv = hmac.digest(iv_key, number.to_bytes(8, "little"), "sha256")[:16]
        cipher = Cipher(algorithms.AES(aes_key), modes.CBC(iv)).encryptor()
        sectors.append(cipher.update(data[at : at + sector_size]))
    return b"".join(sectors)

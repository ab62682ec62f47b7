"""Private keys as age and OpenSSH save them, and their public keys."""

from functools import cache

import pyrage
from cryptography.hazmat.primitives import serialization as files
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

FORMS = {
    "OpenSSH": files.PrivateFormat.OpenSSH,
    "PEM": files.PrivateFormat.TraditionalOpenSSL,
    "PKCS#8": files.PrivateFormat.PKCS8,
}


def age_pair():
    identity = pyrage.x25519.Identity.generate()
    return str(identity), str(identity.to_public())


@cache
def ssh_key(kind):
    """Such as "ed25519", "ecdsa" or "rsa-2048"."""
    if kind.startswith("rsa"):
        return rsa.generate_private_key(65537, int(kind[4:]))
    if kind == "ecdsa":
        return ec.generate_private_key(ec.SECP256R1())
    return ed25519.Ed25519PrivateKey.generate()


def ssh_public(kind):
    public = ssh_key(kind).public_key()
    return public.public_bytes(files.Encoding.OpenSSH, files.PublicFormat.OpenSSH).decode()


def ssh_private(kind, form="OpenSSH", passphrase=None):
    if passphrase is None:
        protection = files.NoEncryption()
    elif form == "OpenSSH":
        protection = FORMS[form].encryption_builder().kdf_rounds(1).build(passphrase.encode())
    else:
        protection = files.BestAvailableEncryption(passphrase.encode())
    return ssh_key(kind).private_bytes(files.Encoding.PEM, FORMS[form], protection).decode()

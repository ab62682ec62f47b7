"""Private keys, of age or SSH, as people save them, with or without a passphrase."""

import os
import re
from collections.abc import Callable

import pyrage

from ..arguments import Path
from ..errors import AuthenticationError, CounterchainError
from ..platform.text_files import as_text, read_bytes
from .age import Identity
from .keys import refuse_key_as_name

Ask = Callable[[str], str]
"""Given an identity's name, such as "the identity file id_rsa", it returns its passphrase."""

IDENTITY_ITSELF = r"(?i)age-secret-key-1|-----BEGIN "
_KINDS = "use a file from `counterchain keygen --identity` or age-keygen, or an SSH private key"
_ENTRY = r"(?ms)^-----BEGIN .*?^-----END [^\n]*|[^\n]+"
"""A block of PEM or of age's armor, or else a line."""
_UNDER_PASSPHRASE = (
    rb"age-encryption.org/v1\n-> scrypt |.*\nYWdlLWVuY3J5cHRpb24ub3JnL3YxCi0\+IHNjcnlwdC"
)
"""How `age -p` begins, and the same in its armor."""
_MISTAKES = (
    (r"(?i)^age-secret-key-pq-", "is a newer kind of age key", _KINDS),
    (r"(?i)^age-secret-key-", "is mistyped or cut short", "compare it with the original"),
    (r"(?i)^age-plugin-", "is for an age plug-in, which counterchain does not run", _KINDS),
    (r"(?i)^counterchain-key-", "is a counterchain key, not an identity", "give it with -k"),
    (
        r"(?i)^(age1|ssh-|ecdsa-|sk-|-+ ?BEGIN .*PUBLIC KEY)",
        "is a public key, which cannot decrypt",
        "give its private key: for SSH, the file without .pub",
    ),
    (r"^PuTTY", "is in PuTTY's format", "export it from PuTTYgen as an OpenSSH key"),
    (r"", "is not an identity", _KINDS),
)


def new_identity_file() -> tuple[str, str]:
    """Its text, which age reads too, and its recipient."""
    identity = pyrage.x25519.Identity.generate()
    recipient = str(identity.to_public())
    return f"# public key: {recipient}\n{identity}\n", recipient


def read_identities(path: Path, ask: Ask) -> list[Identity]:
    refuse_key_as_name(path, "identity file")
    name = f"the identity file {os.fspath(path)}"
    return parse_identities(read_bytes(path, "identity file"), name, ask)


def parse_identities(data: bytes, name: str, ask: Ask) -> list[Identity]:
    if data.startswith(b"age-encryption.org/"):
        return _unlock_age(data, name, ask)
    lines = (line.strip() for line in as_text(data, name).splitlines())
    text = "\n".join(line for line in lines if line and not line.startswith("#"))
    if not text:
        raise CounterchainError(f"{name} holds no identity", _KINDS)
    return [it for entry in re.findall(_ENTRY, text) for it in _parse(entry, name, ask)]


def _parse(entry: str, name: str, ask: Ask) -> list[Identity]:
    if entry.startswith("-----BEGIN AGE ENCRYPTED FILE"):
        return _unlock_age(f"{entry}\n".encode(), name, ask)
    if re.match("-----BEGIN .*PRIVATE KEY", entry):
        pem = re.sub("(DEK-Info:.*)", r"\1\n", entry)  # PEM's headers need their blank line.
        return [_parse_ssh(f"{pem}\n".encode(), name, ask)]
    return [_parse_age(entry, name)]


def _wrong_passphrase(name: str) -> AuthenticationError:
    return AuthenticationError(f"wrong passphrase for {name}", "check its spelling and letter case")


def _unlock_age(message: bytes, name: str, ask: Ask) -> list[Identity]:
    if not re.match(_UNDER_PASSPHRASE, message):
        raise CounterchainError(
            f"{name} is an age file, but not one under a passphrase", "open it with `age -d` first"
        )
    try:
        plaintext: bytes = pyrage.passphrase.decrypt(message, ask(name))
    except (pyrage.DecryptError, OSError, UnicodeError):
        raise _wrong_passphrase(name) from None
    return parse_identities(plaintext, name, ask)


def _parse_age(line: str, name: str) -> Identity:
    try:
        return pyrage.x25519.Identity.from_str("".join(line.partition("#")[0].split()).upper())
    except pyrage.IdentityError:
        problem, hint = next(rest for pattern, *rest in _MISTAKES if re.match(pattern, line))
        raise CounterchainError(f"{name} {problem}", hint) from None


def _parse_ssh(pem: bytes, name: str, ask: Ask) -> Identity:
    """`pyrage` takes no protected key, and only some formats."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization as files
    from cryptography.hazmat.primitives.asymmetric import ed25519, rsa

    is_openssh = pem.startswith(b"-----BEGIN OPENSSH")
    load = files.load_ssh_private_key if is_openssh else files.load_pem_private_key
    unsupported = CounterchainError(
        f"{name} is a kind of SSH key that cannot decrypt",
        "use an ed25519 key, or an RSA key of 2,048 to 4,096 bits",
    )
    passphrase = None
    try:
        try:
            key = load(pem, None)
        except TypeError:  # It is protected.
            key = load(pem, passphrase := os.fsencode(ask(name)))
    except UnsupportedAlgorithm:
        raise unsupported from None
    except (TypeError, ValueError):
        if passphrase is not None:
            raise _wrong_passphrase(name) from None
        raise CounterchainError(f"{name} is a damaged SSH key", "copy it again, whole") from None
    if not isinstance(key, ed25519.Ed25519PrivateKey | rsa.RSAPrivateKey):
        raise unsupported
    plain = key.private_bytes(files.Encoding.PEM, files.PrivateFormat.OpenSSH, files.NoEncryption())
    try:
        return pyrage.ssh.Identity.from_buffer(plain)
    except pyrage.IdentityError:
        raise unsupported from None

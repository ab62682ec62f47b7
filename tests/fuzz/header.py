"""A file's header, as it comes and with its lengths and checksum repaired."""

from contextlib import suppress

from counterchain.common.errors import CounterchainError
from counterchain.common.formats.header import with_checksum
from counterchain.common.formats.header_v1 import HeaderV1
from counterchain.common.formats.header_versions import header_size, parse_header
from counterchain.common.formats.identities import read_identities
from counterchain.common.formats.keyring import Keyring
from counterchain.common.formats.secret import Argon2Parameters, Secret
from support import file_vectors as writer
from support.vectors import FIXTURES

CHEAP = Argon2Parameters(memory_kib=128, passes=1, lanes=2)
KEYRING = Keyring(
    [Secret.of(writer.KEY, None), Secret.of(None, writer.PASSPHRASE)],
    identities=[
        identity
        for name in ("age", "ssh-ed25519", "ssh-rsa")
        for identity in read_identities(FIXTURES / f"identity-{name}", lambda _: "sesame")
    ],
)


def _authentic():
    for name in "recipients", "rekeyed":
        file = (FIXTURES / f"file-v2-{name}.cc").read_bytes()
        yield file[: header_size(file)]
    yield writer.header_v1()
    yield writer.header_v2(writer.key_slot(0, writer.OTHER_KEY), writer.key_slot(1))
    yield writer.header_v2(writer.passphrase_slot(0))


AUTHENTIC = list(_authentic())


def seeds():
    yield from AUTHENTIC
    for argon2 in CHEAP, Argon2Parameters():
        yield bytes(HeaderV1(16, 4 << 20, bytes(32), argon2))


def check(data):
    as_one_age_slot = writer.header_v2(writer.slot(3, data[61:-36]), keys=bytes(128))
    for candidate in data, with_checksum(data[: header_size(data) - 4]), as_one_age_slot:
        with suppress(CounterchainError):
            header = parse_header(candidate, "the input")
            assert bytes(header) == candidate[: header.size], "one header has two spellings"
            if _is_cheap(header):
                header.unlock(KEYRING, "the input")
                assert bytes(header) in AUTHENTIC, "a header was forged"


def _is_cheap(header):
    costs = (getattr(it, "argon2", None) for it in getattr(header, "slots", [header]))
    return all(it.memory_kib <= CHEAP.memory_kib for it in costs if it)

"""A file's header, as it comes and with its checksum repaired."""

from contextlib import suppress

from counterchain.common.errors import CounterchainError
from counterchain.common.formats.header import with_checksum
from counterchain.common.formats.header_v1 import HEADER_BYTES, HeaderV1
from counterchain.common.formats.headers import parse_header
from counterchain.common.formats.keyring import Keyring
from counterchain.common.formats.secret import Argon2Parameters, Secret

SECRETS = Secret(bytes(32), False), Secret(b"passphrase", True)
CHEAP = Argon2Parameters(memory_kib=128, passes=1, lanes=2)


def seeds():
    for argon2 in None, CHEAP, Argon2Parameters():
        yield bytes(HeaderV1(16, 4 << 20, bytes(32), argon2))


def check(data):
    for candidate in data[:HEADER_BYTES], with_checksum(data[: HEADER_BYTES - 4]):
        with suppress(CounterchainError):
            header = parse_header(candidate, "the input")
            assert bytes(header) == candidate, "one header has two spellings"
            if not header.argon2 or header.argon2.memory_kib <= CHEAP.memory_kib:
                header.unlock(Keyring(SECRETS), "the input")
                raise AssertionError("a header was forged")

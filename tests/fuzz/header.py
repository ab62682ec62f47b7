"""A file's header, as it comes and with its checksum repaired."""

from contextlib import suppress

from counterchain.common.errors import CounterchainError
from counterchain.common.formats.header import HEADER_BYTES, Header, with_checksum
from counterchain.common.formats.secret import Argon2Parameters, Secret

SECRETS = Secret(bytes(32), False), Secret(b"passphrase", True)
CHEAP = Argon2Parameters(memory_kib=128, passes=1, lanes=2)


def seeds():
    for argon2 in None, CHEAP, Argon2Parameters():
        yield bytes(Header(16, 4 << 20, argon2, salt=bytes(32), mac=bytes(32)))


def check(data):
    for candidate in data[:HEADER_BYTES], with_checksum(data[: HEADER_BYTES - 4]):
        with suppress(CounterchainError):
            header = Header.parse(candidate, "the input")
            assert bytes(header) == candidate, "one header has two spellings"
            if not header.argon2 or header.argon2.memory_kib <= CHEAP.memory_kib:
                header.unlock(SECRETS[bool(header.argon2)], "the input")
                raise AssertionError("a header was forged")

"""Which version of the header a file gets, and which it has."""

from ..errors import AuthenticationError, CounterchainError
from ..ranges import Reader
from .header import (
    CHECKSUM_BYTES,
    COPY_HINT,
    HMAC_BYTES,
    MAGIC,
    FileKeys,
    Header,
    impossible_header,
    with_checksum,
)
from .header_v1 import HEADER_BYTES, HeaderV1
from .keyring import Keyring

NEWEST_VERSION = 2
HEADER_SIZES = range(HEADER_BYTES, (1 << 20) + 1)

_VERSION, _SIZE = slice(12, 14), slice(20, 24)


def create_header(keyring: Keyring, processes: int, segment_bytes: int) -> tuple[Header, FileKeys]:
    """Version 1 where that can serve, since every release reads it."""
    if secret := keyring.only_secret:
        return HeaderV1.create(secret, processes, segment_bytes)
    from .header_v2 import HeaderV2

    return HeaderV2.create(keyring, processes, segment_bytes)


def header_size(start: bytes) -> int:
    """As a file's first bytes claim it."""
    return int.from_bytes(start[_SIZE]) if start[_VERSION] == b"\0\2" else HEADER_BYTES


def read_header(source: Reader) -> Header:
    data = bytes(source.read(HEADER_BYTES))
    if (size := header_size(data)) in HEADER_SIZES[1:] and data.startswith(MAGIC):
        data += bytes(source.read(size - len(data)))
    return parse_header(data, source.label)


def parse_header(data: bytes, label: str) -> Header:
    """Check all that can be checked without a key. Whatever follows the header is ignored."""
    _check_start(data, label)
    size = header_size(data)
    if len(data) < HEADER_BYTES or (size in HEADER_SIZES and len(data) < size):
        raise AuthenticationError(f"{label} is truncated: it ends inside its header", COPY_HINT)
    data = data[:size]
    if size not in HEADER_SIZES or with_checksum(signed := data[:-CHECKSUM_BYTES]) != data:
        raise AuthenticationError(f"the header of {label} is damaged", COPY_HINT)
    header: Header
    if int.from_bytes(data[_VERSION]) == 2:
        from .header_v2 import HeaderV2

        header = HeaderV2.parse(signed[:-HMAC_BYTES], label)
    else:
        header = HeaderV1.parse(signed[:-HMAC_BYTES], label)
    header.mac = signed[-HMAC_BYTES:]
    header.check_shape(label)
    if bytes(header) != data:
        raise impossible_header(label)
    return header


def _check_start(data: bytes, label: str) -> None:
    if not data:
        raise AuthenticationError(f"{label} is empty", "even an empty input encrypts to a header")
    if not MAGIC.startswith(data[: len(MAGIC)]):
        from . import foreign

        raise foreign.named(data, label) or AuthenticationError(
            f"{label} is not a counterchain file, or its header is damaged",
            "check the name; the output of `raw encrypt` needs `raw decrypt`",
        )
    if len(data) >= _VERSION.stop and (version := int.from_bytes(data[_VERSION])) > NEWEST_VERSION:
        raise CounterchainError(
            f"{label} has format version {version}, newer than this program's {NEWEST_VERSION}",
            "upgrade counterchain; if it is the latest, the header is damaged",
        )

"""Sector CBC (Kumar and Mondal): each sector is a CBC message, with an HMAC of its number as IV."""

from collections.abc import Iterator
from functools import partial

from ..errors import CounterchainError
from ..kernels import Kernel
from ..ranges import Data
from .base import Allocate, Chains, Job, Mode, Request, Setting, ceil_div, wrong_length

BLOCK = 16
SECTORS = 1 << 64
SECTOR_SIZES = (512, 1024, 2048, 4096)
ENCRYPT, DECRYPT = "sector-cbc-encrypt", "sector-cbc-decrypt"

SECTOR_SIZE = Setting(
    "sector_size",
    "Bytes in a sector of sector-cbc: 512 (default), 1024, 2048 or 4096.",
    SECTOR_SIZES,
    512,
)
FIRST_SECTOR = Setting(
    "first_sector", "The number of the input's first sector (default 0).", range(SECTORS), 0
)


def state_at(sector: int, sector_size: int) -> bytes:
    """The state of a chain that starts at a sector."""
    return sector.to_bytes(8, "little") + sector_size.to_bytes(4, "little")


def _seek(state: bytes, _: Data, offset: int) -> bytes:
    sector, size = int.from_bytes(state[:8], "little"), int.from_bytes(state[8:], "little")
    return state_at(sector + offset // size, size)


def kernel_for(name: str, key: bytes, sector_size: int, backend: str | None = None) -> Kernel:
    return Kernel(name, "aes", key, backend, None, sector_size, _seek)


def _start(name: str, request: Request) -> tuple[Kernel, bytes]:
    size, first = request.settings[SECTOR_SIZE.name], request.settings[FIRST_SECTOR.name]
    return kernel_for(name, request.key, size, request.backend), state_at(first, size)


def _check_size(name: str, request: Request, size: int) -> None:
    if size % BLOCK:
        complaint = f"the input has {size:,} bytes, which is not whole blocks of {BLOCK}"
        if name == DECRYPT:
            raise wrong_length(complaint)
        raise CounterchainError(
            complaint,
            f"sector-cbc keeps the size and cannot pad: extend it to {size + -size % BLOCK:,}, "
            "or use `counterchain encrypt`",
        )
    settings = request.settings
    if settings[FIRST_SECTOR.name] + ceil_div(size, settings[SECTOR_SIZE.name]) > SECTORS:
        raise CounterchainError(
            "the sector numbers would pass 2^64 - 1", "use a smaller --first-sector"
        )


def crypt(name: str, job: Job, request: Request) -> None:
    kernel, state = _start(name, request)

    def checked_chunks() -> Iterator[Data]:
        size = 0
        for chunk in job.chunks(kernel.unit):
            _check_size(name, request, size := size + len(chunk))
            yield chunk

    job.run(Chains(kernel, state, checked_chunks()))


def crypt_directly(name: str, request: Request, data: memoryview, allocate: Allocate) -> None:
    kernel, state = _start(name, request)
    _check_size(name, request, len(data))
    kernel.run(state, data, allocate(len(data)))


SECTOR_CBC = Mode(
    "sector-cbc",
    partial(crypt, ENCRYPT),
    partial(crypt, DECRYPT),
    "A CBC chain for each sector of a disk, with an IV from its number.",
    keys={"aes": (32, 48, 64)},
    iv_bytes=(0,),
    settings=(SECTOR_SIZE, FIRST_SECTOR),
    encrypt_directly=partial(crypt_directly, ENCRYPT),
    decrypt_directly=partial(crypt_directly, DECRYPT),
)

"""Sector CBC (Kumar and Mondal): each sector is a CBC message, with an HMAC of its number as IV."""

from functools import partial

from ..errors import CounterchainError
from ..tasks import Kernel
from .base import Job, Lanes, Mode, Piece, Request, Room, Setting, Step, ceil_div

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
    """The state of a lane that starts at a sector."""
    return sector.to_bytes(8, "little") + sector_size.to_bytes(4, "little")


def _check_whole_blocks(size: int) -> None:
    if size % BLOCK:
        raise CounterchainError(
            f"the input has {size:,} bytes, which is not whole blocks of {BLOCK}",
            f"sector-cbc keeps the size and cannot pad: extend it to {size + -size % BLOCK:,}, "
            "or use `counterchain encrypt`",
        )


def step(kernel: Kernel, piece: Piece, sector_size: int, first_sector: int = 0) -> Step:
    sector = first_sector + piece.offset // sector_size
    return piece.step(Lanes(kernel, state_at(sector, sector_size)))


def crypt(kernel_name: str, job: Job, request: Request) -> None:
    sector_size, first = request.settings[SECTOR_SIZE.name], request.settings[FIRST_SECTOR.name]
    kernel = request.kernel(kernel_name)

    def checked(piece: Piece) -> Piece:
        size = job.size or piece.offset + len(piece.data)  # A pipe's size comes out as it goes.
        _check_whole_blocks(size)
        if first + ceil_div(size, sector_size) > SECTORS:
            raise CounterchainError(
                "the sector numbers would pass 2^64 - 1", "use a smaller --first-sector"
            )
        return piece

    pieces = job.pieces(sector_size, spread=True)
    job.transform(step(kernel, checked(piece), sector_size, first) for piece in pieces)


def at_once(kernel_name: str, request: Request, data: memoryview, room: Room) -> bool:
    sector_size, first = request.settings[SECTOR_SIZE.name], request.settings[FIRST_SECTOR.name]
    if sound := len(data) % BLOCK == 0 and first + ceil_div(len(data), sector_size) <= SECTORS:
        request.kernel(kernel_name).run(state_at(first, sector_size), data, room(len(data)))
    return sound


SECTOR_CBC = Mode(
    "sector-cbc",
    partial(crypt, ENCRYPT),
    partial(crypt, DECRYPT),
    keys={"aes": (32, 48, 64)},
    iv_bytes=(0,),
    settings=(SECTOR_SIZE, FIRST_SECTOR),
    encrypt_at_once=partial(at_once, ENCRYPT),
    decrypt_at_once=partial(at_once, DECRYPT),
)

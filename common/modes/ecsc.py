"""ECSC-128, reconstructed from the outline in Suwais and Samsudin's "High Performance
Multithreaded Model for Stream Cipher". Its chain can start anywhere in the keystream."""

from ..ranges import Data
from .base import Chains, Job, Mode, Request

BLOCK = 40
"""The bytes of keystream that one point gives."""


def _seek(state: bytes, _: Data, offset: int) -> bytes:
    return state[:-8] + (int.from_bytes(state[-8:]) + offset).to_bytes(8)


def crypt(job: Job, request: Request) -> None:
    kernel = request.kernel("ecsc", unit=BLOCK, seek=_seek)
    job.run(Chains(kernel, request.iv + bytes(8), job.chunks(BLOCK)))


ECSC = Mode(
    "ecsc",
    crypt,
    crypt,
    "A reconstruction of ECSC-128, a broken stream cipher on an elliptic curve.",
    keys={"ecsc": (16,)},
    iv_bytes=(16,),
    weakness="is a reconstruction of a broken cipher: 80 known bytes give away its key",
)

"""ECSC-128, reconstructed from the outline in Suwais and Samsudin's "High Performance
Multithreaded Model for Stream Cipher". A lane can start anywhere in the keystream."""

from .base import Job, Lanes, Mode, Request

BLOCK = 40
"""The bytes of keystream that one point gives."""


def crypt(job: Job, request: Request) -> None:
    kernel = request.kernel("ecsc")
    job.transform(
        piece.step(Lanes(kernel, request.iv + piece.offset.to_bytes(8)))
        for piece in job.pieces(BLOCK, spread=True)
    )


ECSC = Mode(
    "ecsc",
    crypt,
    crypt,
    keys={"ecsc": (16,)},
    iv_bytes=(16,),
    weakness="is a reconstruction of a broken cipher: 80 known bytes give away its key",
)

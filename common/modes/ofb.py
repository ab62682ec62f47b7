"""Output feedback (NIST SP 800-38A): one serial lane, the same in both directions."""

from .base import Job, Lanes, Mode, Request


def crypt(job: Job, request: Request) -> None:
    lane = Lanes(request.kernel("ofb"), request.iv)
    job.transform(piece.step(lane) for piece in job.pieces(request.block, spread=False))


OFB = Mode("ofb", crypt, crypt)

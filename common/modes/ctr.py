"""Counter mode (NIST SP 800-38A): a lane can start at any block."""

from .base import Job, Lanes, Mode, Request, Room


def lane_at(request: Request, counter: bytes, offset: int) -> Lanes:
    """The lane that starts `offset` bytes into the keystream of `counter`."""
    block = len(counter)
    count = (int.from_bytes(counter) + offset // block) % (1 << 8 * block)
    return Lanes(request.kernel("ctr"), count.to_bytes(block))


def crypt(job: Job, request: Request) -> None:
    pieces = job.pieces(request.block, spread=True)
    job.transform(piece.step(lane_at(request, request.iv, piece.offset)) for piece in pieces)


def at_once(request: Request, data: memoryview, room: Room) -> bool:
    request.kernel("ctr").run(request.iv, data, room(len(data)))
    return True


CTR = Mode("ctr", crypt, crypt, encrypt_at_once=at_once, decrypt_at_once=at_once)

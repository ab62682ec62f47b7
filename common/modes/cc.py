"""Counter Chain: El-Semary and Azim, "Counter Chain: A New Block Cipher Mode of Operation".

Up to 16 CBC chains, the paper's processes, whose last blocks (tails) are chained into a MAC.
Tasks get the message's whole blocks. The final block, which holds the padding, is done here, as
are the counter and the MAC.
"""

from collections.abc import Iterator

from .. import _native
from ..errors import AuthenticationError
from ..formats.keys import same_secret
from ..ranges import Payload
from ..tasks import Kernel, Tagging
from .base import Job, Lanes, Mode, Request, Room, Step, ceil_div
from .padding import pad, unpad


def cut(blocks: int, processes: int) -> tuple[int, int]:
    """The paper's `n` and `t`: blocks in each process, and how many processes that leaves."""
    each = ceil_div(blocks, processes)
    return each, ceil_div(blocks, each)


class Message:
    """One message's counter, IVs and division into processes."""

    __slots__ = ("block", "counter", "head", "ivs", "processes", "request", "stride")

    def __init__(self, request: Request, iv: bytes, blocks: int, processes: int) -> None:
        self.request = request
        self.block = block = len(iv)
        each, self.processes = cut(blocks, processes)
        self.stride = each * block
        self.counter = bytes([self.processes - 1 << 4 | iv[0] & 0x0F]) + iv[1:]
        zeros = bytes((1 + self.processes) * block)
        stream = request.kernel("cc-counter").apply(self.counter, zeros)
        self.head, self.ivs = stream[:block], stream[block:]

    def mac(self, tails: bytes) -> bytes:
        return self.request.kernel("cbc-encrypt").run(self.counter, tails, None)

    def seal(self, states: bytes, rest: bytes) -> bytes:
        """The tails, given the lanes' last states and the plaintext past their whole blocks."""
        kernel, block = self.request.kernel("cbc-encrypt"), self.block
        return states[:-block] + kernel.run(states[-block:], pad(rest, block), None)

    def open(self, states: bytes, final: bytes, mac: bytes) -> bytes | None:
        """The plaintext in the final block, or None if the MAC or the padding is wrong."""
        block = self.block
        rest = unpad(self.request.kernel("cbc-decrypt").apply(states[-block:], final))
        return rest if same_secret(self.mac(states[:-block] + final), mac) else None

    def groups(self, kernel: Kernel, each: int) -> list[Lanes]:
        """The processes, `each` to a kernel call."""
        block, numbers = self.block, range(self.processes)
        return [
            Lanes(kernel, self.ivs[j * block : (j + each) * block], numbers[j : j + each])
            for j in numbers[::each]
        ]

    def fits(self, job: Job) -> bool:
        """Whether a step can carry a whole process."""
        return job.in_place or self.stride - self.block <= job.piece_bytes

    def group_size(self, job: Job, size: int, shares: int) -> int:
        """How many whole processes of a `size`-byte body go in a step, to make `shares` or more."""
        each = ceil_div(self.processes, shares)
        if job.in_place or size <= job.piece_bytes:
            return each
        return min(each, max(1, job.piece_bytes * self.processes // size))

    def step(
        self, lanes: Lanes, body: Payload, offset: int | None, tagging: Tagging | None = None
    ) -> Step:
        """One step over the whole of some processes, in a body whose output goes to `offset`."""
        start, stop = lanes.numbers.start * self.stride, lanes.numbers.stop * self.stride
        offsets = None if offset is None else (offset + start,)
        return Step(lanes, (body[start:stop],), offsets, self.stride, tagging)


def encrypt(job: Job, request: Request) -> None:
    plaintext, block = job.whole(), request.block
    size = len(plaintext) - len(plaintext) % block
    message = Message(request, request.iv, size // block + 1, request.processes)
    job.reserve(size + 3 * block)
    job.write(0, message.head)

    # Output that must come in order gets whole processes, or else one process after another.
    shares = job.shares(size)
    whole = message.group_size(job, size, shares)
    each = ceil_div(message.processes, shares) if job.staged else whole
    groups = message.groups(request.kernel("cbc-encrypt"), each)
    if each == whole and message.fits(job):
        job.transform(message.step(lanes, plaintext[:size], block) for lanes in groups)
    else:
        job.transform(_windows(job, message, groups, plaintext[:size]))

    tails = message.seal(b"".join(lanes.states for lanes in groups), bytes(plaintext[size:]))
    mac = message.mac(tails)
    job.write(block + size, tails[-block:] + mac)
    job.watcher.chained(groups, tails, mac)


def _windows(job: Job, message: Message, groups: list[Lanes], body: Payload) -> Iterator[Step]:
    """Steps for processes too long to send whole: the same stretch of each process in a group."""
    block, stride = message.block, message.stride
    width = job.piece_bytes // len(groups[0].numbers) // block * block
    stretches = range(0, stride, width)
    if job.staged:
        cells = ((lanes, at) for at in stretches for lanes in groups)
    else:
        cells = ((lanes, at) for lanes in groups for at in stretches)
    for lanes, at in cells:
        length = min(width, stride - at)
        starts = [j * stride + at for j in lanes.numbers]
        parts = tuple(body[start : start + length] for start in starts)
        yield Step(lanes, parts, tuple(block + start for start in starts), length)


def decrypt(job: Job, request: Request) -> None:
    data, block = job.whole(), request.block
    if len(data) < 3 * block or len(data) % block:
        raise AuthenticationError(
            f"a cc message is three or more whole blocks of {block} bytes, and this is not",
            "it was cut short, or made with another mode or cipher",
        )
    body, ending = data[block : -2 * block], bytes(data[-2 * block :])
    counter = request.kernel("ecb-decrypt").apply(b"", bytes(data[:block]))
    message = Message(request, counter, len(body) // block + 1, (counter[0] >> 4) + 1)

    # The tails are ciphertext, so the MAC and the padding are judged before any task runs.
    ends = (min(j * message.stride, len(body)) for j in range(1, message.processes + 1))
    states = b"".join(_before(message, body, j, end) for j, end in enumerate(ends))
    rest = message.open(states, ending[:block], ending[block:])
    if rest is None or message.counter != counter:
        raise AuthenticationError(
            "the message's MAC, padding or process count is wrong",
            "check the key and the cipher; otherwise the data is damaged",
        )

    job.reserve(len(body) + len(rest))
    shares = job.shares(len(body))
    kernel = request.kernel("cbc-decrypt")
    if message.processes >= shares and message.fits(job):
        groups = message.groups(kernel, message.group_size(job, len(body), shares))
        job.transform(message.step(lanes, body, 0) for lanes in groups)
    else:
        groups = message.groups(kernel, 1)
        job.transform(_pieces(job, message, groups, body, shares))
    job.write(len(body), rest)
    job.watcher.chained(groups, states[:-block] + ending[:block], ending[block:])


def _before(message: Message, body: Payload, process: int, offset: int) -> bytes:
    """A process's state on reaching `offset`: the ciphertext block before it, or the IV."""
    block = message.block
    if offset == process * message.stride:
        return message.ivs[process * block : (process + 1) * block]
    return bytes(body[offset - block : offset])


def _pieces(
    job: Job, message: Message, groups: list[Lanes], body: Payload, shares: int
) -> Iterator[Step]:
    """Decryption can start anywhere, so long or few processes are cut into unrelated pieces."""
    block, stride = message.block, message.stride
    share = ceil_div(stride // block, ceil_div(shares, message.processes))
    width = min(share, job.piece_bytes // block) * block
    for j, group in enumerate(groups):
        end = min((j + 1) * stride, len(body))
        for at in range(j * stride, end, width):
            groups[j] = Lanes(group.kernel, _before(message, body, j, at), group.numbers)
            yield Step(groups[j], (body[at : min(at + width, end)],), (at,))


def encrypt_at_once(request: Request, data: memoryview, room: Room) -> bool:
    cipher, key, iv, backend, processes = request[:5]
    out = room((len(data) // len(iv) + 3) * len(iv))
    _native.encrypt_cc(cipher, backend, key, iv, processes, data, out)
    return True


def decrypt_at_once(request: Request, data: memoryview, room: Room) -> bool:
    message = request.cipher, request.backend, request.key, data
    try:
        size = _native.decrypt_cc(*message, None)
    except ValueError:  # The back end has no inverse.
        return False
    return size is not None and _native.decrypt_cc(*message, room(size)) == size


CC = Mode(
    "cc",
    encrypt,
    decrypt,
    iv_optional=True,
    always_pads=True,
    encrypt_at_once=encrypt_at_once,
    decrypt_at_once=decrypt_at_once,
)

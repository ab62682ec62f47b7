"""The plans that write and read a file: a stream of Counter Chain messages, each with an HMAC."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count

from ...common.errors import AuthenticationError
from ...common.formats.frames import BLOCK, LABEL_BYTES, Frame, file_size, read_frames, read_header
from ...common.formats.header import COPY_HINT, HMAC_BYTES, SEGMENT_SIZES, FileKeys, Header, hmac
from ...common.formats.keys import same_secret
from ...common.formats.secret import Secret
from ...common.modes.base import MAX_PROCESSES, Done, Request, Step, ceil_div
from ...common.modes.cc import Message
from ...common.ranges import Payload
from ...common.tasks import Tagging
from ..runtime.pipeline import Job

_TRAILER = 2 * BLOCK + HMAC_BYTES


class _Segment:
    """One segment on its way through the executor."""

    def __init__(self, header: Header, keys: FileKeys, frame: Frame, iv: bytes, rest: bytes):
        self.frame = frame
        self.rest = rest
        """The bytes after the whole blocks, which never leave the coordinator."""
        self.message = Message(_request(keys), iv, frame.size // BLOCK + 1, header.processes)
        self.steps: list[Step] = []
        self.done: list[Done] = []
        self._keys = keys
        self._last = frame.size < header.segment_bytes

    def plan(self, job: Job, kernel: str, body: Payload, offset: int | None) -> None:
        """Cut the body into steps: just one, unless that would leave workers idle."""
        so_far = (self.frame.number + 1) * len(body)  # All that is known of a pipe.
        total = max(1, job.size or so_far)
        shares = max(1, ceil_div(job.shares(total) * len(body), total))
        each = self.message.group_size(job, len(body), shares)
        self.groups = self.message.groups(self.message.request.kernel(kernel), each)
        tagging = Tagging(self._keys.tags, self.frame.number, of_output=kernel == "cbc-encrypt")
        self.steps = [self.message.step(lanes, body, offset, tagging) for lanes in self.groups]

    def states(self) -> bytes:
        return b"".join(lanes.states for lanes in self.groups)

    def hmac(self, head: bytes, ending: bytes) -> bytes:
        """Bind the segment's place, the blocks that no tag covers, and every process's tag."""
        tags = b"".join(outcome.tags for _, outcome in self.done)
        bound = self.frame.label + bytes([self._last]) + head + ending + tags
        return hmac(self._keys.segments, bound)


def encrypt(
    job: Job, secret: Secret, processes: int = MAX_PROCESSES, segment_bytes: int = SEGMENT_SIZES[-1]
) -> None:
    header, keys = Header.create(secret, processes, segment_bytes)
    if job.size is not None:
        job.reserve(file_size(header, job.size))
    job.write(0, bytes(header))

    def segments() -> Iterator[_Segment]:
        for number in count():
            plaintext = job.source.take(segment_bytes)
            frame = Frame(number, len(plaintext))
            body, rest = plaintext[: frame.body_bytes], bytes(plaintext[frame.body_bytes :])
            segment = _Segment(header, keys, frame, os.urandom(BLOCK), rest)
            segment.plan(job, "cbc-encrypt", body, frame.offset(header) + LABEL_BYTES + BLOCK)
            yield segment
            if frame.size < segment_bytes:
                return

    for segment in _finished(job, segments()):
        frame, message = segment.frame, segment.message
        tails = message.seal(segment.states(), segment.rest)
        mac = message.mac(tails)
        opening, ending = frame.label + message.head, tails[-BLOCK:] + mac
        job.write(frame.offset(header), opening)
        for done in segment.done:
            job.deliver(done)
        end = frame.offset(header) + len(opening) + frame.body_bytes
        job.write(end, ending + segment.hmac(message.head, ending))
        job.watcher.chained(segment.groups, tails, mac)


def decrypt(job: Job, secret: Secret, *, keep: bool = True) -> None:
    """Check every segment, and release its plaintext if it is to be kept."""
    label = job.source.label
    header = read_header(job.source)
    keys = header.unlock(secret, label)
    inverse = _request(keys).kernel("ecb-decrypt")

    def segments() -> Iterator[_Segment]:
        for frame, stored in read_frames(job.source, header):
            head, trailer = bytes(stored[:BLOCK]), bytes(stored[-_TRAILER:])
            segment = _Segment(header, keys, frame, inverse.apply(b"", head), head + trailer)
            offset = frame.number * header.segment_bytes if keep else None
            segment.plan(job, "cbc-decrypt", stored[BLOCK:-_TRAILER], offset)
            yield segment

    for segment in _finished(job, segments()):
        frame, message, states = segment.frame, segment.message, segment.states()
        head, final, mac = (segment.rest[at : at + BLOCK] for at in range(0, 3 * BLOCK, BLOCK))
        authentic = same_secret(segment.hmac(head, final + mac), segment.rest[-HMAC_BYTES:])
        rest = message.open(states, final, mac) if authentic else None
        if rest is None or len(rest) != frame.size % BLOCK or head != message.head:
            raise AuthenticationError(
                f"{label} is damaged or was altered: segment {frame.number + 1} fails its check",
                COPY_HINT,
            )
        for done in segment.done:
            job.deliver(done)
        job.write(frame.number * header.segment_bytes + frame.body_bytes, rest)
        job.watcher.chained(segment.groups, states[:-BLOCK] + final, mac)


def _request(keys: FileKeys) -> Request:
    return Request("aes", keys.cipher, b"")


def _finished(job: Job, segments: Iterable[_Segment]) -> Iterator[_Segment]:
    """Run the segments' steps as one stream, and yield each segment once all of its are done."""
    waiting: deque[_Segment] = deque()

    def steps() -> Iterator[Step]:
        for segment in segments:
            waiting.append(segment)
            yield from segment.steps

    for done in job.run(steps()):
        waiting[0].done.append(done)
        if len(waiting[0].done) == len(waiting[0].steps):
            yield waiting.popleft()

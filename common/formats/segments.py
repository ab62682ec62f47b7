"""The codec of an encrypted file: a header, then Counter Chain messages that each have an HMAC."""

import os
from collections.abc import Iterator
from itertools import count

from .._native import Framing
from ..errors import AuthenticationError
from ..kernels import Kernel, Tagging
from ..modes.base import MAX_PROCESSES, Chains, Job
from ..modes.compare import same_secret
from ..ranges import Data
from .frames import BLOCK, LABEL_BYTES, Frame, file_size, plaintext_size, read_frames, read_header
from .header import COPY_HINT, HMAC_BYTES, SEGMENT_SIZES, FileKeys, Header, hmac
from .secret import Secret

_TRAILER = 2 * BLOCK + HMAC_BYTES


class _Segment(Chains):
    """One segment's chains, with what it takes to finish it once they have run."""

    def __init__(
        self,
        keys: FileKeys,
        frame: Frame,
        framing: Framing,
        body: Data,
        rest: bytes,
        offset: int | None,
        encrypting: bool,
    ) -> None:
        name = "cbc-encrypt" if encrypting else "cbc-decrypt"
        tagging = Tagging(keys.tags, frame.number, of_output=encrypting)
        kernel = Kernel(name, "aes", keys.cipher, None, tagging)
        super().__init__(kernel, framing.ivs, body, offset, framing.chains, framing.stride)
        self.frame, self.framing = frame, framing
        self.rest = rest
        """The bytes after the body's whole blocks, which never leave the coordinator."""

    def hmac(self, header: Header, keys: FileKeys, ending: bytes) -> bytes:
        """Bind the segment's place, the blocks that no tag covers, and every chain's tag."""
        last = bytes([self.frame.size < header.segment_bytes])
        return hmac(keys.segments, self.frame.label + last + self.framing.head + ending + self.tags)


def encrypt(
    job: Job, secret: Secret, processes: int = MAX_PROCESSES, segment_bytes: int = SEGMENT_SIZES[-1]
) -> None:
    header, keys = Header.create(secret, processes, segment_bytes)
    if job.size is not None:
        job.reserve(file_size(header, job.size))
    job.write(0, bytes(header))

    def segments() -> Iterator[_Segment]:
        for number in count():
            plaintext = job.read(segment_bytes)
            frame, iv = Frame(number, len(plaintext)), os.urandom(BLOCK)
            framing = Framing.to_encrypt("aes", None, keys.cipher, iv, processes, frame.size)
            body, rest = plaintext[: frame.body_bytes], bytes(plaintext[frame.body_bytes :])
            offset = frame.offset(header) + LABEL_BYTES + BLOCK
            yield _Segment(keys, frame, framing, body, rest, offset, encrypting=True)
            if frame.size < segment_bytes:
                return

    for segment in job.run_each(segments()):
        frame, tails = segment.frame, bytes(segment.last_states)
        opening = frame.label + segment.framing.head
        ending = segment.framing.seal(tails, segment.rest)
        job.write(frame.offset(header), opening)
        job.release(segment)
        end = frame.offset(header) + len(opening) + frame.body_bytes
        job.write(end, ending + segment.hmac(header, keys, ending))
        job.watcher.chained(tails, ending)


def decrypt(
    job: Job, secret: Secret, *, keep: bool = True, on_device: bool = False, measure: bool = False
) -> None:
    """Check every segment, and release its plaintext if it is to be kept.

    To `measure` is to announce the plaintext's exact size, where the file's would be too much.
    """
    header = read_header(job)
    keys = header.unlock(secret, job.label)
    if measure and job.size is not None:
        job.reserve(plaintext_size(header, job.whole(), on_device))

    def segments() -> Iterator[_Segment]:
        for frame, stored in read_frames(job, header, on_device):
            head, body = bytes(stored[:BLOCK]), stored[BLOCK:-_TRAILER]
            framing = Framing.to_decrypt(
                "aes", None, keys.cipher, head, header.processes, len(body)
            )
            offset = frame.number * header.segment_bytes if keep else None
            trailer = bytes(stored[-_TRAILER:])
            yield _Segment(keys, frame, framing, body, trailer, offset, encrypting=False)

    for segment in job.run_each(segments()):
        frame, tails = segment.frame, bytes(segment.last_states)
        ending, stored_hmac = segment.rest[:-HMAC_BYTES], segment.rest[-HMAC_BYTES:]
        authentic = same_secret(segment.hmac(header, keys, ending), stored_hmac)
        rest = segment.framing.open(tails, ending) if authentic else None
        if rest is None or len(rest) != frame.size % BLOCK:
            raise AuthenticationError(
                f"{job.label} is damaged or was altered: segment {frame.number} fails its check",
                COPY_HINT,
            )
        job.release(segment)
        job.write(frame.number * header.segment_bytes + frame.body_bytes, rest)
        job.watcher.chained(tails, ending)

"""The codec of an encrypted file: a header, then Counter Chain messages that each have an HMAC."""

import os
from collections.abc import Iterator
from itertools import count

from ..errors import AuthenticationError
from ..modes.base import MAX_PROCESSES, Job
from ..ranges import Data
from .frames import BLOCK, RESCUE_HINT, Frame, file_size, plaintext_size, read_frames
from .header import SEGMENT_BYTES, FileKeys, Header
from .header_versions import create_header, read_header
from .keyring import Keyring
from .segment import Segment
from .whole_segment import WholeSegment


def encrypt(
    job: Job,
    keyring: Keyring,
    processes: int = MAX_PROCESSES,
    segment_bytes: int = SEGMENT_BYTES,
) -> None:
    header, keys = create_header(keyring, processes, segment_bytes)
    if job.size is not None:
        job.reserve(file_size(header, job.size))
    job.write(0, bytes(header))
    if each := job.span_length(segment_bytes, keep=True):
        from . import span_codec

        span_codec.seal(job, header, keys, each)
        return
    kind = _kind_for(job, header)

    def segments() -> Iterator[Segment]:
        for number in count():
            plaintext = job.read(segment_bytes)
            frame = Frame(number, len(plaintext))
            yield kind.to_seal(header, keys, frame, plaintext, os.urandom(BLOCK))
            if frame.size < segment_bytes:
                return

    for segment in job.run_each(segments()):
        segment.seal(job)


def decrypt(
    job: Job, keyring: Keyring, *, keep: bool = True, on_device: bool = False, measure: bool = False
) -> None:
    """Check every segment, and release its plaintext if it is to be kept.

    To `measure` is to announce the plaintext's exact size, where the file's would be too much.
    """
    header = read_header(job)
    keys = header.unlock(keyring, job.label)
    if measure and job.size is not None:
        job.reserve(plaintext_size(header, job.whole(), on_device))
    if each := job.span_length(header.segment_bytes, keep):
        from . import span_codec

        if bad := span_codec.first_bad(job, header, keys, each, keep):
            raise not_authentic(job.label, bad)
        return
    kind = _kind_for(job, header)

    segments = (
        kind.to_open(header, keys, frame, stored, frame.start(header) if keep else None)
        for frame, stored in read_frames(job, header, on_device)
    )
    for segment in job.run_each(segments):
        if not segment.open(job):
            raise not_authentic(job.label, segment.frame)


def not_authentic(label: str, frame: Frame) -> AuthenticationError:
    return AuthenticationError(
        f"{label} is damaged or was altered: segment {frame.number} fails its check", RESCUE_HINT
    )


def encrypt_directly(plaintext: Data, keyring: Keyring, processes: int = MAX_PROCESSES) -> bytes:
    """A whole file of less than one full segment, on this thread."""
    header, keys = create_header(keyring, processes, SEGMENT_BYTES)
    assert len(plaintext) < header.segment_bytes
    return bytes(header) + seal_here(header, keys, Frame(0, len(plaintext)), plaintext)


def seal_here(header: Header, keys: FileKeys, frame: Frame, plaintext: Data) -> memoryview:
    sealed = WholeSegment.to_seal(header, keys, frame, plaintext, os.urandom(BLOCK)).run_here()
    assert sealed is not None
    return sealed


def _kind_for(job: Job, header: Header) -> type[Segment]:
    if job.takes_whole(header.segment_bytes):
        return WholeSegment
    from .split_segment import SplitSegment

    return SplitSegment

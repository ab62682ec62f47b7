"""A segment whose chains go to workers, as in the paper. The coordinator joins their tails."""

from typing import Self

from .._native import Framing, same_secret, segment_hmac
from ..kernels import Kernel, Tagging
from ..modes.base import Job
from ..ranges import Data
from .frames import BLOCK, LABEL_BYTES, Frame
from .header import HMAC_BYTES, FileKeys, Header
from .segment import Segment

_TRAILER = 2 * BLOCK + HMAC_BYTES


class SplitSegment(Segment):
    def __init__(
        self,
        header: Header,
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
        self.frame, self._header, self._keys, self._framing = frame, header, keys, framing
        self._rest = rest
        """The bytes after the body's whole blocks, which never leave the coordinator."""

    @classmethod
    def to_seal(
        cls, header: Header, keys: FileKeys, frame: Frame, plaintext: Data, iv: bytes
    ) -> Self:
        framing = Framing.to_encrypt("aes", None, keys.cipher, iv, header.processes, frame.size)
        body, rest = plaintext[: frame.body_bytes], bytes(plaintext[frame.body_bytes :])
        offset = frame.offset(header) + LABEL_BYTES + BLOCK
        return cls(header, keys, frame, framing, body, rest, offset, encrypting=True)

    @classmethod
    def to_open(
        cls, header: Header, keys: FileKeys, frame: Frame, stored: Data, offset: int | None
    ) -> Self:
        head, body = bytes(stored[:BLOCK]), stored[BLOCK:-_TRAILER]
        framing = Framing.to_decrypt("aes", None, keys.cipher, head, header.processes, len(body))
        trailer = bytes(stored[-_TRAILER:])
        return cls(header, keys, frame, framing, body, trailer, offset, encrypting=False)

    def seal(self, job: Job) -> None:
        frame, tails = self.frame, bytes(self.last_states)
        start, opening = frame.offset(self._header), frame.label + self._framing.head
        ending = self._framing.seal(tails, self._rest)
        job.write(start, opening)
        job.release(self)
        job.write(start + len(opening) + frame.body_bytes, ending + self._hmac(ending))
        job.watcher.chained(tails, ending)

    def open(self, job: Job) -> bool:
        frame, tails = self.frame, bytes(self.last_states)
        ending, stored_hmac = self._rest[:-HMAC_BYTES], self._rest[-HMAC_BYTES:]
        authentic = same_secret(self._hmac(ending), stored_hmac)
        rest = self._framing.open(tails, ending) if authentic else None
        if rest is None or len(rest) != frame.size % BLOCK:
            return False
        job.release(self)
        if self.offset is not None:
            job.write(self.offset + frame.body_bytes, rest)
        job.watcher.chained(tails, ending)
        return True

    def _hmac(self, ending: bytes) -> bytes:
        place = self.frame.place(self._header)
        return segment_hmac(self._keys.segments, place, self._framing.head, ending, self.tags)

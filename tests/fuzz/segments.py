"""What follows a good header. The first byte chooses the header, and the checks to get past."""

import random
from functools import cache, partial
from unittest import mock

from counterchain.common.errors import CounterchainError
from counterchain.common.formats import frames
from counterchain.common.formats.header import HEADER_BYTES, with_checksum
from counterchain.common.formats.secret import Secret
from counterchain.common.modes.base import Watcher
from counterchain.common.storage.sinks import Sink
from counterchain.common.storage.sources import Sliced
from counterchain.coordinator.fileformat import segments
from counterchain.coordinator.runtime.pipeline import Job
from counterchain.coordinator.runtime.threads import Threads

SECRET = Secret(bytes(32), False)
SEGMENT_BYTES = 256
SHAPES = (0, 1), (15, 16), (16, 2), (255, 16), (256, 3), (300, 7), (512, 1), (800, 16)
"""Bytes of plaintext, and processes."""
MEND_LABELS, TRUST_HMACS = 0x40, 0x80


class Collected(Sink):
    def __init__(self):
        self.data = bytearray()

    def write(self, offset, data):
        assert offset == len(self.data) or not data, "a stream was written out of order"
        self.data += data


def run(plan, data, sink):
    plan(Job(Threads(1), Sliced(memoryview(data)), sink, Watcher()), SECRET)
    return bytes(sink.data)


@cache
def original(number):
    """A plaintext and its file, the same in every run, so that a find can be replayed."""
    size, processes = SHAPES[number]
    draw = random.Random(number).randbytes
    encrypt = partial(segments.encrypt, processes=processes, segment_bytes=SEGMENT_BYTES)
    with mock.patch("os.urandom", draw):
        return (plaintext := draw(size)), run(encrypt, plaintext, Collected())


def seeds():
    for number in range(len(SHAPES)):
        for flags in MEND_LABELS, MEND_LABELS | TRUST_HMACS:
            yield bytes([number | flags]) + original(number)[1][HEADER_BYTES:]


def check(data):
    flags, body = int.from_bytes(data[:1]), bytearray(data[1:])
    plaintext, genuine = original(flags % len(SHAPES))
    if flags & MEND_LABELS:
        for at in range(0, len(body), SEGMENT_BYTES + frames.OVERHEAD):
            label = slice(at, at + frames.LABEL_BYTES)
            body[label] = with_checksum(bytes(body[label][:-4]))
    file, released = genuine[:HEADER_BYTES] + body, Collected()

    trusting = flags & TRUST_HMACS  # As if whoever holds the key had written these bytes.
    compare = segments.same_secret
    segments.same_secret = (lambda *_: True) if trusting else compare
    try:
        run(segments.decrypt, file, released)
    except CounterchainError:
        assert file != genuine, "a good file was refused"
    else:
        assert trusting or file == genuine, "a changed file was accepted"
    finally:
        segments.same_secret = compare
    assert trusting or plaintext.startswith(released.data), "wrong bytes were released"

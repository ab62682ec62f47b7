"""What follows a good header. The first byte chooses the header, and the checks to get past."""

import io
import random
from functools import cache, partial
from unittest import mock

from counterchain.common.errors import CounterchainError
from counterchain.common.formats import codec, frames, split_segment
from counterchain.common.formats.header import with_checksum
from counterchain.common.formats.header_v1 import HEADER_BYTES
from counterchain.common.formats.keyring import Keyring
from counterchain.common.formats.secret import Secret
from counterchain.common.storage.file_objects import FileObject
from counterchain.common.storage.memory import Memory
from counterchain.common.watcher import Watcher
from counterchain.coordinator.runtime.runner import Runner
from counterchain.coordinator.runtime.threads import Threads

SECRET = Keyring([Secret(bytes(32), False)])
SEGMENT_BYTES = 256
SHAPES = (0, 1), (15, 16), (16, 2), (255, 16), (256, 3), (300, 7), (512, 1), (800, 16)
"""Bytes of plaintext, and processes."""
REPAIR_LABELS, TRUST_HMACS = 0x40, 0x80


def run(plan, data, output, split=False):
    """`output` is written as a stream, and so checks that it is written in order."""
    watcher = Watcher()
    watcher.shows_chains = split
    runner = Runner(Threads(1), watcher)
    runner.run(lambda job: plan(job, SECRET), Memory(memoryview(data)), FileObject(output))
    return output.getvalue()


@cache
def original(number):
    """A plaintext and its file, the same in every run, so that a find can be replayed."""
    size, processes = SHAPES[number]
    draw = random.Random(number).randbytes
    encrypt = partial(codec.encrypt, processes=processes, segment_bytes=SEGMENT_BYTES)
    with mock.patch("os.urandom", draw):
        return (plaintext := draw(size)), run(encrypt, plaintext, io.BytesIO())


def seeds():
    for number in range(len(SHAPES)):
        for flags in REPAIR_LABELS, REPAIR_LABELS | TRUST_HMACS:
            yield bytes([number | flags]) + original(number)[1][HEADER_BYTES:]


def check(data):
    flags, body = int.from_bytes(data[:1]), bytearray(data[1:])
    plaintext, genuine = original(flags % len(SHAPES))
    if flags & REPAIR_LABELS:
        for at in range(0, len(body), SEGMENT_BYTES + frames.OVERHEAD):
            label = slice(at, at + frames.LABEL_BYTES)
            body[label] = with_checksum(bytes(body[label][:-4]))
    file = genuine[:HEADER_BYTES] + body
    _check_opening(file, genuine, plaintext, split=False, trusting=False)
    _check_opening(file, genuine, plaintext, split=True, trusting=flags & TRUST_HMACS)


def _check_opening(file, genuine, plaintext, split, trusting):
    """`trusting` is as if whoever holds the key had written these bytes."""
    released = io.BytesIO()
    compare = split_segment.same_secret
    split_segment.same_secret = (lambda *_: True) if trusting else compare
    try:
        run(codec.decrypt, file, released, split)
    except CounterchainError:
        assert file != genuine, "a good file was refused"
    else:
        assert trusting or file == genuine, "a changed file was accepted"
    finally:
        split_segment.same_secret = compare
    assert trusting or plaintext.startswith(released.getvalue()), "wrong bytes were released"

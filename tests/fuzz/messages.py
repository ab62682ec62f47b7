"""A message, and what a worker and a coordinator then do with it. Two bytes size its payload."""

import atexit
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import msgpack
from counterchain.common.kernels import Kernel, Tagging
from counterchain.common.platform.hidden_file import STAGING_PREFIX
from counterchain.common.protocol import exchange, wire
from counterchain.common.ranges import scatter
from counterchain.common.storage.open_files import identity_of
from counterchain.common.tasks import Task
from counterchain.worker.service import Service

_folder = tempfile.TemporaryDirectory()
atexit.register(_folder.cleanup)
SHARE, OUTSIDE = Path(_folder.name, "share"), Path(_folder.name, STAGING_PREFIX)
SHARE.mkdir()
INPUT, OUTPUT, CONTENTS = SHARE / "in", SHARE / STAGING_PREFIX, bytes(range(256))
for path in INPUT, OUTPUT, OUTSIDE:
    path.write_bytes(CONTENTS)
(SHARE / "link").symlink_to(_folder.name)
with INPUT.open() as file:
    IDENTITY = identity_of(file.fileno())

REPLIES = SimpleQueue()
SERVICE = Service(1, os.fspath(SHARE), REPLIES.put)
BUFFER = (32).to_bytes(8, "little")
KERNELS = [
    ("ecb-encrypt", "des", 8, b""),
    ("cbc-encrypt", "aes", 32, bytes(64)),
    ("cbc-decrypt", "des", 8, bytes(32)),
    ("ctr", "aes", 16, bytes(64)),
    ("cc-counter", "aes", 24, bytes(64)),
    ("ofb", "aes", 16, bytes(64)),
    ("xex-chain", "aes", 16, bytes(128)),
    ("xe-ofb", "aes", 32, bytes(64)),
    ("sector-cbc-encrypt", "aes", 64, bytes(8) + (512).to_bytes(4, "little")),
    ("ecsc", "ecsc", 16, bytes(24)),
    ("ofb-buffered", "aes", 32, bytes(16) + BUFFER),
    ("ctr-threads", "aes", 32, bytes(16) + BUFFER),
]
EDGES = [
    (1 << bits) + nudge for bits in (0, 3, 4, 5, 6, 8, 12, 22, 32, 62, 63) for nudge in (-1, 0, 1)
]
WORDS = [name for name, *_ in KERNELS] + ["aes", "des", "textbook", "portable", "masked", ""]
WORDS += ["=", "in", "/in", "../in", "link", "\0", OUTPUT.name, f"../{OUTSIDE.name}"]
KERNEL = Kernel("cbc-encrypt", "aes", bytes(32))


def task_of(kernel=KERNEL, states=bytes(64), stride=64, lanes=range(1)):
    return Task(kernel, states, (memoryview(CONTENTS),), stride, lanes)


def seeds():
    tagged = task_of(KERNEL._replace(tagging=Tagging(bytes(32), 7, True)), lanes=range(4))
    run = exchange.encode_task(tagged, 1)[0]
    shared = run._replace(source="in", source_identity="=", source_spans=(0, 128, 128, 128))
    messages = [
        run,
        run._replace(keep_output=False, backend="textbook"),
        run._replace(backend="masked", key=bytes(16)),
        shared._replace(target=OUTPUT.name, target_spans=(240, 16, 0, 240)),
        shared._replace(target=f"link/{OUTSIDE.name}", target_spans=(0, 256)),
        shared._replace(target=OUTPUT.name, target_spans=(0, 256), digest_key=bytes(32)),
        run._replace(keep_output=False, digest_key=bytes(32)),
        wire.Describe(1),
        wire.Description(1, "instance"),
        wire.Ping(1),
        wire.Pong(1, (2, 3), "0.1.0", "host", 4, ("aesni",), 0.5, 2, 9),
        wire.Probe(1, 100),
        wire.Result(1, bytes(64), b"", "aesni", 0.1, 0.1, 0.0),
        wire.Refusal(1, "no", "try again"),
    ]
    for name, cipher, key_bytes, states in KERNELS:
        stride = 64 if len(states) >= 32 and name != "xe-ofb" else 0
        task = task_of(Kernel(name, cipher, bytes(key_bytes)), states, stride)
        messages.append(exchange.encode_task(task, 1)[0])
    return [len(CONTENTS).to_bytes(2) + wire.encode(message) for message in messages]


def mutate(data, draw):
    """Change one field and keep the message well formed, which changing bytes seldom does."""
    try:
        items = list(msgpack.unpackb(data[2:], use_list=False))
        at = draw.randrange(2, len(items))
    except (ValueError, TypeError, msgpack.UnpackException):
        return data
    items[at] = _another(items[at], draw)
    size = data[:2] if draw.random() < 0.7 else (draw.choice(EDGES) & 0xFFFF).to_bytes(2)
    return size + msgpack.packb(items)


def _another(value, draw):
    match value:
        case bool():
            return not value
        case int():
            return draw.choice(EDGES)
        case str():
            return draw.choice(WORDS)
        case bytes():
            size = draw.choice([len(value), draw.choice(EDGES) & 0xFFF])
            return bytes(draw.choices([0, 0, 1, 2, 16, 255], k=size))
        case dict() if value:
            name = draw.choice(list(value))
            return value | {name: _another(value[name], draw)}
        case tuple():
            return draw.choices(EDGES, k=draw.choice([0, 1, 2, 2, 4]))
    return value


def check(data):
    size, header = int.from_bytes(data[:2]), data[2:]
    payload = memoryview(bytes(size)) if size else None
    with suppress(wire.Malformed):
        message = wire.decode(header)
        assert wire.decode(wire.encode(message)) == message
        if isinstance(message, wire.Result):
            exchange.check_reply(task_of(), message, payload)
            result = exchange.decode_result(message, payload, "", 0, 0, 1)
            scatter(result.output, [memoryview(bytearray(256))])
        if isinstance(message, wire.Run):  # Skip the wait, and get past the identity.
            identity = IDENTITY if message.source_identity == "=" else ""
            header = wire.encode(message._replace(hold=0.0, share=1.0, source_identity=identity))

    direct = SERVICE.answer_directly(header, payload)
    if not (reply := SERVICE.handle(b"client", header, payload)):
        reply = REPLIES.get(timeout=50)
        SERVICE.release(reply.client, reply.message.id)
        assert INPUT.read_bytes() == OUTSIDE.read_bytes() == CONTENTS
        assert OUTPUT.stat().st_size == len(CONTENTS)
    assert SERVICE.tasks == 0
    answer = wire.decode(wire.encode(reply.message))
    assert "failed with" not in getattr(answer, "reason", "")[:11], answer
    if direct:
        assert (wire.decode(direct[0])[:4], direct[1]) == (answer[:4], reply.payload)

"""The messages between coordinator and worker, as docs/wire-format.md specifies them.

A message is one msgpack frame, and perhaps a second frame of payload. Whatever arrives is checked
here, once, so the rest of the program sees only typed values within their limits.
"""

from collections.abc import Sequence
from typing import NamedTuple, get_origin

import msgpack

from ..kernels import SPAN_KERNELS
from ..tasks import MAX_TASK_BYTES

VERSION = 1
MAX_HEADER_BYTES = 64 << 10
MAX_FRAME_BYTES = MAX_TASK_BYTES + 1024  # CURVE adds to a frame.
MAX_SPAN_BYTES = 5 << 30
MAX_LANES = 256
MAX_CORES = 4096
MAX_HOLD = 600.0
MIN_SHARE = 0.001
FEATURES = ("digest", "share", "program", "segments", "spans")
"""What this release's workers can do that the first one's cannot."""

_ANY_NAME = "surrogateescape"  # A file's name need not be UTF-8.


class Malformed(ValueError):
    """These bytes are not a message. The text never quotes them: they may hold a key."""


class WrongVersion(Malformed):
    def __init__(self, version: int) -> None:
        super().__init__(f"speaks protocol version {version}, not {VERSION}")


class Ping(NamedTuple):
    serial: int


class Pong(NamedTuple):
    """Every task sent before the ping has been answered, or is listed in `held`, or is lost."""

    serial: int
    held: tuple[int, ...]
    release: str
    host_id: str
    cores: int
    backends: tuple[str, ...]
    load: float
    """The host's load average over a minute."""
    tasks: int
    """How many it holds, for all clients."""
    received: int
    """How many it has ever been sent, by all clients."""


class Probe(NamedTuple):
    """Times a link: any payload is dropped, and an `Echo` returns with `size` bytes."""

    id: int
    size: int


class Echo(NamedTuple):
    id: int


class Run(NamedTuple):
    """A task. Its data is the payload, unless `source` names a file on shared storage."""

    id: int
    kernel: str
    cipher: str
    backend: str
    key: bytes
    states: bytes
    stride: int
    first_lane: int
    lanes: int
    keep_output: bool
    hold: float
    tag_key: bytes = b""
    tag_segment: int = 0
    tag_output: bool = False
    source: str = ""
    source_identity: str = ""
    source_spans: tuple[int, ...] = ()
    """An offset and a length for each part, in one flat list."""
    target: str = ""
    target_spans: tuple[int, ...] = ()
    digest_key: bytes = b""
    """Asks for a digest of the output, of a worker that has the feature `digest`."""
    share: float = 1.0
    """The part of a core's speed that a worker with the feature `share` is to appear to have."""
    upload: str = ""
    part: int = 0
    """For a `target` on S3: its unfinished upload, and which part the output is to be."""

    def __repr__(self) -> str:
        return f"<run {self.id}>"


class Result(NamedTuple):
    """What a task gave. The payload is its output, unless that was stored or dropped."""

    id: int
    states: bytes
    tags: bytes
    backend: str
    compute: float
    busy: float
    queued: float
    digest: bytes = b""
    receipt: str = ""

    def __repr__(self) -> str:
        return f"<result {self.id}>"


class Busy(NamedTuple):
    """The worker has no room for this task now."""

    id: int


class Refusal(NamedTuple):
    """The worker cannot do this task. An `id` of 0 answers a message that it could not read."""

    id: int
    reason: str
    hint: str


class Describe(NamedTuple):
    """Asks what a worker can do. One from the first release refuses the question."""

    id: int


class Description(NamedTuple):
    id: int
    instance: str
    """Tells this worker from every other, under whatever names."""
    features: tuple[str, ...] = FEATURES
    processed: int = 0
    """The bytes of all the tasks that it has done, for all clients."""


Message = Ping | Pong | Probe | Echo | Run | Result | Busy | Refusal | Describe | Description

# The first kinds list their fields by position, and never gain one. Later kinds name theirs.
_POSITIONAL: dict[str, type[Message]] = {
    kind.__name__.lower(): kind for kind in (Ping, Pong, Probe, Echo, Run, Result, Busy, Refusal)
}
_NAMED: dict[str, type[Message]] = {
    "describe": Describe,
    "description": Description,
    "named-run": Run,
    "named-result": Result,
}
_LATER_FIELDS = {
    "digest_key": b"",
    "digest": b"",
    "share": 1.0,
    "processed": 0,
    "upload": "",
    "part": 0,
    "receipt": "",
}
"""Each with its value where it is absent."""

_POSITIONAL_NAMES = {kind: name for name, kind in _POSITIONAL.items()}
_NAMED_NAMES = {kind: name for name, kind in _NAMED.items()}
_COUNTS = {kind: len(kind._fields - _LATER_FIELDS.keys()) for kind in _POSITIONAL_NAMES}
_UNSET = {
    kind: tuple(map(kind._field_defaults.get, kind._fields[n:])) for kind, n in _COUNTS.items()
}
_TYPES: dict[type[Message], tuple[object, ...]] = {
    kind: tuple(get_origin(field) or field for field in kind.__annotations__.values())
    for kind in _POSITIONAL_NAMES | _NAMED_NAMES
}


def _pack(value: object) -> bytes:
    return msgpack.Packer(unicode_errors=_ANY_NAME).pack(value)


def encode(message: Message) -> bytes:
    """In its first kind, which every release reads, unless a later field is set."""
    kind = type(message)
    if (count := _COUNTS.get(kind)) and message[count:] == _UNSET[kind]:
        return _pack((VERSION, _POSITIONAL_NAMES[kind], *message[:count]))
    return _pack((VERSION, _NAMED_NAMES[kind], message._asdict()))


def template(message: Message, *open_fields: str) -> list[bytes | str]:
    """The header of any message that differs from this one only in `open_fields`.

    Its parts are the bytes that are fixed, and the names of those fields.
    """
    count = _COUNTS[type(message)]
    start = msgpack.Packer().pack_array_header(2 + count)
    parts: list[bytes | str] = []
    fixed = start + _pack(VERSION) + _pack(_POSITIONAL_NAMES[type(message)])
    for name, value in zip(message._fields[:count], message, strict=False):
        if name in open_fields:
            parts, fixed = [*parts, fixed, name], b""
        else:
            fixed += _pack(value)
    return [part for part in (*parts, fixed) if part]


def decode(frame: bytes | memoryview) -> Message:
    if len(frame) > MAX_HEADER_BYTES:
        raise Malformed("sent an oversized header")
    try:
        items = msgpack.unpackb(frame, use_list=False, unicode_errors=_ANY_NAME, max_ext_len=0)
    except (ValueError, msgpack.UnpackException):
        raise Malformed("sent bytes that are not a message") from None
    if type(items) is not tuple or len(items) < 2 or type(items[0]) is not int:
        raise Malformed("sent bytes that are not a message")
    if items[0] != VERSION:
        raise WrongVersion(items[0])
    name, fields = items[1] if type(items[1]) is str else "", items[2:]
    if kind := _POSITIONAL.get(name):
        fields += _UNSET[kind]
    elif (kind := _NAMED.get(name)) and tuple(map(type, fields)) == (dict,):
        fields = tuple(map((_LATER_FIELDS | fields[0]).get, kind._fields))
    else:
        kind = None
    if kind is None or tuple(map(type, fields)) != _TYPES[kind]:
        raise Malformed("sent a message of an unknown shape")
    message = tuple.__new__(kind, fields)
    if fields[0] < 0 or not _within_limits(message):
        raise Malformed("sent a message with impossible values")
    return message


def _within_limits(message: Message) -> bool:
    if isinstance(message, Run):
        stride, first_lane, lanes, _, hold, tag_key, tag_segment = message[6:13]
        return (
            0 <= stride <= MAX_TASK_BYTES
            and 0 <= first_lane < first_lane + lanes <= MAX_LANES
            and 0 <= hold <= MAX_HOLD
            and (not tag_key or (len(tag_key) == 32 and stride > 0))
            and tag_segment >= 0
            and len(message.digest_key) in (0, 32)
            and MIN_SHARE <= message.share <= 1
            and (not message.source_spans or _are_spans(message.source_spans, message.kernel))
            and (not message.target_spans or _are_spans(message.target_spans, message.kernel))
            and (not message.upload or (message.part > 0 and message.kernel in SPAN_KERNELS))
        )
    if isinstance(message, Result):
        compute, busy, queued = message[4:7]
        return 0 <= compute < 1e9 and 0 <= busy < 1e9 and 0 <= queued < 1e9
    if isinstance(message, Pong):
        return (
            1 <= message.cores <= MAX_CORES
            and 0 <= message.load < 1e9
            and min(message.tasks, message.received) >= 0
            and all(type(task) is int for task in message.held)
            and all(type(name) is str for name in message.backends)
        )
    if isinstance(message, Description):
        return message.processed >= 0 and all(type(it) is str for it in message.features)
    return not isinstance(message, Probe) or 0 <= message.size <= MAX_TASK_BYTES


def _are_spans(spans: Sequence[int], kernel: str) -> bool:
    return (
        len(spans) % 2 == 0
        and len(spans) <= 2 * MAX_LANES
        and all(type(number) is int and 0 <= number < 1 << 62 for number in spans)
        and sum(spans[1::2]) <= (MAX_SPAN_BYTES if kernel in SPAN_KERNELS else MAX_TASK_BYTES)
    )

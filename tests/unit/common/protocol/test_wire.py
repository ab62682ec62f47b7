"""Messages: their frozen bytes, their limits, and what becomes of malformed ones."""

from contextlib import suppress

import msgpack
import pytest
from counterchain.common.protocol import wire
from counterchain.common.tasks import MAX_TASK_BYTES
from hypothesis import given, settings
from hypothesis import strategies as st

RUN = wire.Run(7, "ctr", "aes", "", b"K" * 16, b"S" * 16, 0, 0, 1, True, 0.0)
PONG = wire.Pong(1, (7,), "0.1.0", "h", 2, ("aesni",), 0.5, 1, 9)
RESULT = wire.Result(7, b"S", b"", "aesni", 0.5, 0.5, 0.0)
HALF, ZERO = "cb3fe0000000000000", "cb0000000000000000"
VERSION_1 = [
    (wire.Ping(1), "9301 a470696e67 01"),
    (PONG, f"9b01 a4706f6e67 01 9107 a5302e312e30 a168 02 91a56165736e69 {HALF} 01 09"),
    (wire.Probe(1, 256), "9401 a570726f6265 01 cd0100"),
    (wire.Echo(1), "9301 a46563686f 01"),
    (
        RUN,
        f"dc001501 a372756e 07 a3637472 a3616573 a0 c410{'4b' * 16} c410{'53' * 16} 00 00 01 c3"
        f"{ZERO} c400 00 c2 a0 a0 90 a0 90",
    ),
    (RESULT, f"9901 a6726573756c74 07 c40153 c400 a56165736e69 {HALF} {HALF} {ZERO}"),
    (wire.Busy(7), "9301 a462757379 07"),
    (wire.Refusal(7, "a", "b"), "9501 a77265667573616c 07 a161 a162"),
]
NAMED = [
    (wire.Describe(1), "describe"),
    (wire.Description(1, "i", ("digest",)), "description"),
    (RUN._replace(digest_key=bytes(32)), "named-run"),
    (RESULT._replace(digest=bytes(16)), "named-result"),
]
messages = st.sampled_from([message for message, _ in VERSION_1 + NAMED])
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(1 << 63), (1 << 64) - 1)
    | st.floats()
    | st.text("aé/\0", max_size=4)
    | st.binary(max_size=33),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("a"), inner),
    max_leaves=4,
)


@pytest.mark.parametrize(("message", "digits"), VERSION_1)
def test_version_1_keeps_its_bytes(message, digits):
    assert wire.encode(message) == bytes.fromhex(digits)
    decoded = wire.decode(bytes.fromhex(digits))
    assert (type(decoded), decoded) == (type(message), message)


@pytest.mark.parametrize(("message", "kind"), NAMED)
def test_later_kinds_name_their_fields_and_may_gain_more(message, kind):
    fields = message._asdict()
    assert wire.encode(message) == msgpack.packb([1, kind, fields])
    assert wire.decode(msgpack.packb([1, kind, {"new": 1, **fields}])) == message
    optional = {"digest_key", "digest", "share", "processed", "upload", "part", "receipt"}
    for name in fields.keys() - optional:
        with pytest.raises(wire.Malformed):
            wire.decode(msgpack.packb([1, kind, {k: v for k, v in fields.items() if k != name}]))


def test_a_newer_version_is_named_whatever_follows():
    with pytest.raises(wire.WrongVersion, match="version 2, not 1"):
        wire.decode(msgpack.packb([2, "anything"]))


def test_a_files_name_need_not_be_utf_8():
    run = RUN._replace(source=b"caf\xe9".decode(errors="surrogateescape"))
    assert wire.decode(wire.encode(run)) == run


@pytest.mark.parametrize(
    ("message", "fields"),
    [
        (RUN, {"id": -1}),
        (RUN, {"id": True}),
        (RUN, {"key": "text"}),
        (RUN, {"lanes": 0}),
        (RUN, {"first_lane": 256}),
        (RUN, {"stride": MAX_TASK_BYTES + 1}),
        (RUN, {"hold": float("nan")}),
        (RUN, {"hold": 601.0}),
        (RUN, {"tag_key": bytes(32)}),
        (RUN, {"tag_key": bytes(16), "stride": 16}),
        (RUN, {"source_spans": (0,)}),
        (RUN, {"source_spans": (0, MAX_TASK_BYTES, 0, 1)}),
        (RUN, {"target_spans": (-1, 1)}),
        (RUN, {"target_spans": ("a", "b")}),
        (RUN, {"states": bytes(wire.MAX_HEADER_BYTES)}),
        (RUN, {"digest_key": bytes(16)}),
        (wire.Description(1, "i"), {"features": (1,)}),
        (PONG, {"cores": 0}),
        (PONG, {"held": ((),)}),
        (PONG, {"backends": (1,)}),
        (RESULT, {"busy": float("inf")}),
        (wire.Probe(1, 0), {"size": MAX_TASK_BYTES + 1}),
    ],
)
def test_values_past_their_limits_are_refused(message, fields):
    with pytest.raises(wire.Malformed):
        wire.decode(wire.encode(message._replace(**fields)))


@pytest.mark.parametrize("frame", [b"", b"\x91" * 50_000, b"\xdd\xff\xff\xff\xff", b"\xc6\xff" * 3])
def test_headers_that_promise_much_are_refused(frame):
    with pytest.raises(wire.Malformed):
        wire.decode(frame)


@given(messages, st.data())
def test_a_message_cut_short_or_extended_is_refused(message, data):
    frame = wire.encode(message)
    for spoilt in frame[: data.draw(st.integers(0, len(frame) - 1))], frame + b"\0":
        with pytest.raises(wire.Malformed):
            wire.decode(spoilt)


@settings(max_examples=200)
@given(messages, st.integers(0, 20), values)
def test_any_value_in_any_field_is_refused_or_has_the_fields_type(message, index, value):
    items = msgpack.unpackb(wire.encode(message))
    items[index % len(items)] = value
    with suppress(wire.Malformed):
        assert list(map(type, wire.decode(msgpack.packb(items)))) == list(map(type, message))


def test_no_key_is_shown():
    with pytest.raises(wire.Malformed) as refusal:
        wire.decode(wire.encode(RUN._replace(lanes=0)))
    assert "KK" not in f"{RUN!r} {RUN} {refusal.value!r}"

"""A stranger's writer for docs/file-format.md, and the vectors that it makes.

`PYTHONPATH=tests python -m support.file_vectors` writes them to tests/vectors again.
"""

import hmac
import json
import struct
import zlib
from pathlib import Path

import pyrage
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from .reference import authenticated, cc_encrypt, hkdf, key_id, slot_key, stretched
from .vectors import flipped
from .vectors import message as text

KEY, OTHER_KEY, SALT = bytes(range(32)), bytes(range(64, 96)), bytes(range(32, 64))
FILE_KEYS = bytes(range(128, 256))
V1_KEYS = hkdf(KEY, SALT, b"counterchain file 1", 128)
PASSPHRASE, COSTS, ARGON2_SALT = "caf\u00e9 au lait", (32, 2, 2), bytes(range(96, 128))
IDENTITY = "AGE-SECRET-KEY-1GFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPQ4EGAEX"

BY_KEY, BY_PASSPHRASE = {"key": KEY.hex()}, {"passphrase": PASSPHRASE}
BY_IDENTITY = {"identity": IDENTITY}
ABOUT = (
    "Files for docs/file-format.md, in hex. Each comes with a key, a passphrase or an identity, "
    "and with its plaintext or the error that a reader must give."
)


def checksummed(data):
    return data + zlib.crc32(data).to_bytes(4)


def signed(fields, key):
    return checksummed(fields + hmac.digest(key, fields, "sha256"))


def header_v1(keys=V1_KEYS, secret=0, r=4, full=256, costs=(0, 0, 0), version=1):
    fields = struct.pack(">12sHBBIIII", b"counterchain", version, secret, r, full, *costs)
    return signed(fields + SALT, keys[96:])


def header_v2(*slots, keys=FILE_KEYS, r=4, full=256, count=None, size=None):
    count, slots = len(slots) if count is None else count, b"".join(slots)
    shape = count, r, full, size or 92 + len(slots)
    fields = struct.pack(">12sHBBII", b"counterchain", 2, *shape) + SALT + slots
    return signed(fields, hkdf(keys, SALT, b"counterchain header 2"))


def slot(kind, body):
    return struct.pack(">BI", kind, len(body)) + body


def wrapped(input_key, place, keys):
    return AESGCM(slot_key(input_key, SALT, place)).encrypt(bytes(12), keys, None)


def key_slot(place, key=KEY, keys=FILE_KEYS):
    return slot(1, key_id(key) + wrapped(key, place, keys))


def passphrase_slot(place, costs=COSTS):
    input_key = stretched(PASSPHRASE, *COSTS, ARGON2_SALT)
    return slot(
        2, struct.pack(">III32s", *costs, ARGON2_SALT) + wrapped(input_key, place, FILE_KEYS)
    )


def age_message(keys=FILE_KEYS, identity=IDENTITY):
    return pyrage.encrypt(keys, [pyrage.x25519.Identity.from_str(identity).to_public()])


def segment(keys, number, plaintext, r=4, full=256, size=None, message=None):
    """A `size` or a `message` replaces the right one, under a right HMAC."""
    size = len(plaintext) if size is None else size
    place = checksummed(struct.pack(">QI", number, size)) + bytes([size < full])
    message = message or cc_encrypt(keys[:32], bytes([number]) * 16, plaintext, r)
    return authenticated(keys, place, message, r)


def segments(keys, plaintext, r=4):
    starts = enumerate(range(0, len(plaintext) + 1, 256))
    return [segment(keys, number, plaintext[at : at + 256], r) for number, at in starts]


def altered(header, at):
    return checksummed(flipped(header, at)[:-4])


def good(name, header, keys, secret=BY_KEY, size=20, r=4):
    file = header + b"".join(segments(keys, text(size), r))
    return {"name": name, **secret, "plaintext": text(size).hex(), "file": file.hex()}


def bad(name, error, *parts, secret=BY_KEY):
    return {"name": name, **secret, "error": error, "file": b"".join(parts).hex()}


def bad_headers(keys, error, headers, secret=BY_KEY):
    for name, header in headers.items():
        yield bad(name, error, header, segment(keys, 0, b""), secret=secret)


def version_1():
    keys, header = V1_KEYS, header_v1()
    for size in 0, 15, 16, 255, 256, 530:
        yield good(f"{size} bytes", header, keys, size=size)
    for r, size in (1, 100), (8, 130), (16, 255):
        yield good(f"{size} bytes, r = {r}", header_v1(r=r), keys, size=size, r=r)

    slow_keys = hkdf(stretched(PASSPHRASE, *COSTS, SALT), SALT, b"counterchain file 1", 128)
    slow = header_v1(slow_keys, 1, costs=COSTS)
    yield good("a passphrase", slow, slow_keys, BY_PASSPHRASE)
    typed = "\t\x1c\x85\u2028 cafe\u0301\u00a0au\u3000lait\u2029\x0b\r\n"
    yield good("a passphrase to normalise", slow, slow_keys, {"passphrase": typed})
    for name, passphrase in {
        "two spaces are not one": PASSPHRASE.replace(" ", "  "),
        "a tab is no space within a passphrase": PASSPHRASE.replace(" ", "\t"),
        "U+200B is not white space": PASSPHRASE + "\u200b",
    }.items():
        yield from bad_headers(slow_keys, "wrong secret", {name: slow}, {"passphrase": passphrase})

    yield bad("a short header", "truncated", header[:99])
    yield from bad_headers(keys, "foreign", {"another name": altered(header, 0)})
    yield from bad_headers(keys, "newer version", {"version 3": header_v1(version=3)})
    yield from bad_headers(keys, "damaged header", {"a bit of the salt": flipped(header, 40)})
    unfit = {"another key": header_v1(FILE_KEYS), "an altered r": altered(header, 15)}
    yield from bad_headers(keys, "wrong secret", unfit)
    impossible = {
        "version 0": header_v1(version=0),
        "secret 2": header_v1(secret=2, costs=COSTS),
        "r = 0": header_v1(r=0),
        "r = 17": header_v1(r=17),
        "S = 240": header_v1(full=240),
        "S = 264": header_v1(full=264),
        "S over 4 MiB": header_v1(full=(4 << 20) + 16),
        "a key with costs": header_v1(costs=COSTS),
    }
    yield from bad_headers(keys, "impossible header", impossible)
    costs = (1 << 20 | 1, 1, 1), (15, 1, 2), (32, 0, 1), (32, 17, 1), (32, 1, 0), (256, 1, 17)
    costly = {f"the costs {it}": header_v1(secret=1, costs=it) for it in costs}
    yield from bad_headers(keys, "impossible header", costly, BY_PASSPHRASE)
    yield from bad_bodies(header, keys)


def bad_bodies(header, keys):
    first, second, last = segments(keys, text(530))
    yield bad("no segment", "truncated", header)
    yield bad("no last segment", "truncated", header, first)
    yield bad("a short last segment", "truncated", header, first, second, last[:-1])
    yield bad("a byte more", "trailing data", header, segment(keys, 0, b""), b"\0")
    yield bad("swapped segments", "bad label", header, second, first, last)
    yield bad("a repeated segment", "bad label", header, first, first, last)
    yield bad("m > S", "bad label", header, segment(keys, 0, text(257)))

    only, message = segment(keys, 0, text(40)), cc_encrypt(keys[:32], bytes(16), text(40), 4)
    yield bad("a bit of the label", "bad label", header, flipped(only, 11))
    for at, field in (16, "C_0"), (32, "C_1"), (64, "C_l"), (80, "the MAC"), (96, "the HMAC"):
        yield bad(f"a bit of {field}", "not authentic", header, flipped(only, at))
    one_chain = cc_encrypt(keys[:32], bytes(16), text(40), 1)
    for name, forged in {
        "a renumbered segment": checksummed(struct.pack(">QI", 0, 18)) + last[16:],
        "another file's segment": segment(FILE_KEYS, 0, text(40)),
        "`last` is 0": segment(keys, 0, text(40), full=40),
        "a right HMAC, wrong padding": segment(keys, 0, text(40), size=41),
        "a right HMAC, a wrong MAC": segment(keys, 0, text(40), message=flipped(message, 70)),
        "a right HMAC, a wrong counter": segment(keys, 0, text(40), message=one_chain),
    }.items():
        yield bad(name, "not authentic", header, forged)


def version_2():
    keys, header, message = FILE_KEYS, header_v2(key_slot(0)), age_message()
    recipients = slot(3, message)
    for size in 0, 256, 530:
        yield good(f"{size} bytes", header, keys, size=size)
    every = header_v2(key_slot(0, OTHER_KEY), key_slot(1), passphrase_slot(2), recipients)
    for secret in BY_KEY, BY_PASSPHRASE, BY_IDENTITY:
        yield good(f"every kind of slot, by {next(iter(secret))}", every, keys, secret)
    yield good("slots in another order", header_v2(passphrase_slot(0), key_slot(1)), keys)
    strangers = slot(3, pyrage.encrypt(keys, [pyrage.x25519.Identity.generate().to_public()]))
    yield good("two recipients' slots", header_v2(strangers, recipients), keys, BY_IDENTITY)
    namesake = slot(1, key_id(KEY) + wrapped(OTHER_KEY, 0, keys))
    yield good("two keys with one id", header_v2(namesake, key_slot(1)), keys)
    yield good("a version 1 body", header_v2(key_slot(0, keys=V1_KEYS), keys=V1_KEYS), V1_KEYS)

    yield bad("a short header", "truncated", header[:-1])
    yield bad("no segment", "truncated", header)
    yield bad("another file's segment", "not authentic", header, segment(V1_KEYS, 0, b""))
    damaged = {
        "a bit of a slot": flipped(header, 100),
        "H = 99": header_v2(key_slot(0), size=99),
        "H over 1 MiB": header_v2(key_slot(0), size=1 << 20 | 1),
    }
    yield from bad_headers(keys, "damaged header", damaged)

    start, _, rest = message.partition(b"\n")
    crowded = start + b"\n" + b"-> a\n\n" * 64 + rest
    impossible = {
        "no slot": header_v2(bytes(8), count=0),
        "fewer slots than counted": header_v2(key_slot(0), count=2),
        "more slots than counted": header_v2(key_slot(0), key_slot(1, OTHER_KEY), count=1),
        "a slot that overruns": header_v2(key_slot(0)[:-1]),
        "a long key slot": header_v2(slot(1, key_slot(0)[5:] + b"\0")),
        "a short passphrase slot": header_v2(key_slot(0), slot(2, bytes(8))),
        "an unknown kind": header_v2(key_slot(0), slot(4, b"")),
        "two passphrase slots": header_v2(key_slot(0), passphrase_slot(1), passphrase_slot(2)),
        "eleven recipients' slots": header_v2(key_slot(0), *[recipients] * 11),
        "too much memory": header_v2(key_slot(0), passphrase_slot(1, (1 << 20 | 1, 1, 1))),
        "no age message": header_v2(key_slot(0), slot(3, flipped(message, 0))),
        "an age message of 127 bytes": header_v2(key_slot(0), slot(3, age_message(keys[1:]))),
        "too many stanzas": header_v2(key_slot(0), slot(3, crowded)),
        "r = 17": header_v2(key_slot(0), r=17),
        "S = 264": header_v2(key_slot(0), full=264),
    }
    yield from bad_headers(keys, "impossible header", impossible)

    unfit = {"another key": header_v2(key_slot(0, OTHER_KEY)), "no key slot": header_v2(recipients)}
    yield from bad_headers(keys, "wrong secret", unfit)
    yield from bad_headers(keys, "wrong secret", {"another passphrase": every}, {"passphrase": "a"})
    unfit = {"an altered r, by passphrase": altered(header_v2(passphrase_slot(0)), 15)}
    yield from bad_headers(keys, "wrong secret", unfit, BY_PASSPHRASE)
    unfit = {
        "an altered age message": header_v2(slot(3, flipped(message, len(message) - 1))),
        "a recipients' slot with other keys": header_v2(slot(3, age_message(V1_KEYS))),
    }
    yield from bad_headers(keys, "wrong secret", unfit, BY_IDENTITY)

    two = header_v2(key_slot(0), key_slot(1, OTHER_KEY))
    tampered = {
        "an altered r": altered(header, 15),
        "an altered salt": altered(header, 30),
        "an altered HMAC": altered(header, len(header) - 5),
        "another's slot altered": altered(two, 300),
        "a slot removed": checksummed(header[:-36] + two[-36:-4]),
        "a slot moved": header_v2(key_slot(1)),
        "a slot with another cipher key": header_v2(key_slot(0, keys=flipped(keys, 0))),
        "an HMAC under the header key itself": signed(header[:-36], keys[96:]),
    }
    yield from bad_headers(keys, "altered header", tampered)


if __name__ == "__main__":
    for version, cases in (1, version_1()), (2, version_2()):
        path = Path(__file__).parents[1] / "vectors" / f"files-v{version}.json"
        path.write_text(json.dumps({"about": ABOUT, "cases": list(cases)}, indent=2) + "\n")

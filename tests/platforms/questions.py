"""What guest.py is asked. The answers are from OpenSSL, NIST and the project's frozen vectors."""

import json
import random
from binascii import crc32
from functools import cache
from hashlib import sha256
from itertools import cycle
from typing import NamedTuple

import counterchain
from support import reference, vectors
from support.block_modes import OpenSSL, Value
from support.reference import sector_cbc
from support.vectors import FIXTURES, KNOWN_ANSWERS, message, options_of

KEY = bytes(range(32))
KEY_SIZES = 8, 16, 24, 32
FILE_SIZES = 0, 15, 20_001

STEPS = {
    "ecb-encrypt": "program 1;encrypt 0;out 1",
    "ecb-decrypt": "program 1;decrypt 0;out 1",
    "cbc-encrypt": "program 2;xor 0 1;encrypt 2;out 3 3",
    "cbc-decrypt": "program 2;decrypt 1;xor 0 2;out 1 3",
    "ctr": "program 2;encrypt 0;xor 1 2;add 0 1;out 4 3",
    "ofb": "program 2;encrypt 0;xor 1 2;out 2 3",
}
"""Kernels as the traces of docs/kernels.md, by which `step_through` models them."""

SERIAL_TRACES = (
    STEPS["cbc-encrypt"],
    "program 3;xor 0 2;decrypt 3;xor 1 4;out 5 2 5",  # IGE's decryption
    # Every operation, with values that must wait in memory.
    f"program 3;double 0;add 1 {2**127 + 2**64 - 1};xor 2 3;encrypt 5;xor 4 6;decrypt 7;"
    "double 8;add 9 1;xor 6 10;out 11 7 8",
)
PARALLEL_TRACES = (
    STEPS["cbc-decrypt"],
    STEPS["ctr"],
    # Offsets and a checksum, as in OCB
    "program 3;double 0;xor 1 2;xor 0 2;encrypt 5;xor 0 6;out 3 4 7",
    "program 3;double 0;xor 0 2;decrypt 4;xor 0 5;xor 1 6;out 3 7 6",
)

# A vector has up to 4 blocks, and up to 8 vectors go together (16 of one block on Arm).
LANE_COUNTS = *range(1, 34), 64, 70
BLOCK_COUNTS = 1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 31, 32, 33, 39, 63, 64, 65, 103, 259, 1031


class Question(NamedTuple):
    about: str
    function: str
    arguments: tuple
    options: dict
    answer: object

    def on(self, backend):
        options = self.options | {"backend": backend}
        return self._replace(about=f"{self.about} on {backend}", options=options)


@cache
def noise(size):
    return random.Random(size).randbytes(size)


def step_through(trace, key, state, data):
    """One lane's output and last state."""
    size, cipher, output = min(len(key), 16), OpenSSL(key), bytearray()
    _, *operations, (_, *results) = map(str.split, trace.split(";"))
    values = [Value.of(state[at : at + size]) for at in range(0, len(state), size)]
    for at in range(0, len(data), size):
        values.append(Value.of(data[at : at + size].ljust(size, b"\0")))
        for name, a, *b in operations:
            value = values[int(a)]
            if name in ("xor", "add"):
                values.append(value ^ values[int(*b)] if name == "xor" else value + int(*b))
            else:
                values.append(value.double() if name == "double" else getattr(cipher, name)(value))
        *values, block = (values[int(result)] for result in results)
        output += bytes(block)
    return output[: len(data)], b"".join(map(bytes, values))


def lanes(name, key_size, lane_count, blocks, missing=0, state=None):
    """A kernel over lanes of `blocks`. The last lacks `missing` bytes."""
    trace, key, size = STEPS.get(name, name), noise(key_size), min(key_size, 16)
    state_size, stride = size * (int(trace.partition(";")[0].split()[1]) - 1), size * blocks
    states, data = state or noise(lane_count * state_size), noise(lane_count * stride - missing)
    parts = [
        step_through(trace, key, states[j * state_size :][:state_size], data[j * stride :][:stride])
        for j in range(lane_count)
    ]
    outputs, last_states = map(b"".join, zip(*parts, strict=True))
    about = f"{name} with a key of {key_size}, {lane_count} lanes and {len(data)} bytes"
    arguments = name, "des" if key_size == 8 else "aes", key, states, data, stride
    return Question(about, "kernel", arguments, {}, crc32(outputs + last_states))


def serial_kernels():
    key_sizes = cycle((16, 24, 32))
    for lane_count in LANE_COUNTS:
        for key_size in KEY_SIZES:
            blocks = 1 + (lane_count + key_size) % 19
            question = lanes("cbc-encrypt", key_size, lane_count, blocks, 16 * (blocks // 4))
            yield question
            yield question._replace(about=f"{question.about} in place", options={"in_place": True})
        for trace in SERIAL_TRACES:
            yield lanes(trace, next(key_sizes), lane_count, 5, 16 * (lane_count % 3))
        next(key_sizes)
    for lane_count in 5, 16, 33:  # Lanes that are a power of two apart start out of step.
        for name in "cbc-encrypt", SERIAL_TRACES[0]:
            yield lanes(name, 32, lane_count, 128, 48)
    for trace in SERIAL_TRACES:
        yield lanes(trace, 8, 17, 5)


def parallel_kernels():
    for key_size in KEY_SIZES:
        for blocks in BLOCK_COUNTS:
            for name in "ecb-encrypt", "ecb-decrypt", "cbc-decrypt", *PARALLEL_TRACES:
                yield lanes(name, key_size, 1, blocks)
            for name in "ctr", "ofb":
                yield lanes(name, key_size, 1, blocks, missing=blocks % 7)
        size = min(key_size, 16)
        for ones in 1, 3, size // 2 - 1, size - 1:  # The counter carries through so many bytes.
            counter = noise(size - 1 - ones) + b"\xff" * ones + b"\x35"
            for name in "ctr", STEPS["ctr"]:
                yield lanes(name, key_size, 1, 1100, state=counter)


def both_ways(about, plaintext, ciphertext, options):
    yield Question(
        f"{about}, encrypting", "raw", ("encrypt", plaintext), options, crc32(ciphertext)
    )
    yield Question(
        f"{about}, decrypting", "raw", ("decrypt", ciphertext), options, crc32(plaintext)
    )


def sectors():
    key_sizes = cycle((32, 48, 64))
    for sector_count in 1, 2, 3, 8, 9, 16, 17, 33, 70:
        for size, first in (512, 2**32 - 5), (4096, 0):
            key, data = noise(next(key_sizes)), noise(sector_count * size - 48)
            options = {"mode": "sector-cbc", "key": key, "sector_size": size, "first_sector": first}
            about = f"{sector_count} sectors of {size}"
            yield from both_ways(about, data, sector_cbc(key, data, size, first), options)


def counter_chain():
    for processes, key_size in zip(range(1, 17), cycle((32, 24, 16, 32, 8)), strict=False):
        key, iv, data = noise(key_size), noise(min(key_size, 16)), noise(601 * processes)
        options = {"mode": "cc", "key": key, "iv": iv, "processes": processes, "insecure": True}
        options["cipher"] = "des" if key_size == 8 else "aes"
        ciphertext = reference.cc_encrypt(key, iv, data, processes)
        yield from both_ways(f"cc with {processes} processes", data, ciphertext, options)


def known_answers():
    """Long ones give only a hash, so their ciphertext is the host's, held to that hash."""
    with counterchain.Coordinator(threads=1) as host:
        for number, case in enumerate(KNOWN_ANSWERS):
            plaintext, options = message(case["length"]), options_of(case)
            if "output" in case:
                ciphertext = bytes.fromhex(case["output"])
            else:
                ciphertext = host.encrypt_raw(plaintext, **options)
                assert sha256(ciphertext).hexdigest() == case["output_sha256"]
            about = f"known answer {number} ({case['mode']})"
            yield from both_ways(about, plaintext, ciphertext, options)
            if case["mode"] == "cbc":
                traced = options | {"mode": "traced cbc"}
                yield from both_ways(f"{about} traced", plaintext, ciphertext, traced)


def nist():
    """All but the Monte Carlo file. A checkout without them has only the project's vectors."""
    for path in sorted(set(vectors.NIST.glob("*.rsp")) - set(vectors.NIST.glob("*MCT*"))):
        for number, case in enumerate(vectors.nist_cases(path.name)):
            encrypting, key, iv, plaintext, ciphertext = case
            data, out = (plaintext, ciphertext) if encrypting else (ciphertext, plaintext)
            if path.name.startswith("OFB"):
                name, state = "ofb", bytes(Value.of(plaintext[-16:]) ^ Value.of(ciphertext[-16:]))
            else:
                name, state = "cbc-encrypt" if encrypting else "cbc-decrypt", ciphertext[-len(iv) :]
            arguments = name, "des" if len(key) == 8 else "aes", key, iv, data
            yield Question(f"{path.name} {number}", "kernel", arguments, {}, crc32(out + state))


def masked():
    """These are slow, and only encrypt. The count of blocks decides the width of their words."""
    for key_size in 16, 24, 32:
        for blocks in 1, 9, 17, 33, 70:
            yield lanes("ecb-encrypt", key_size, 1, blocks).on("masked")
        yield lanes("cbc-encrypt", key_size, 33, 2).on("masked")
        yield lanes("ctr", key_size, 1, 2).on("masked-bytewise")


@cache
def kernels():
    return [*serial_kernels(), *parallel_kernels(), *nist()]


def files_with_keys():
    """The format's vectors, the frozen files, and files that the host has just made."""
    for version in 1, 2:
        path = vectors.TESTS / "vectors" / f"files-v{version}.json"
        for case in json.loads(path.read_text())["cases"]:
            if "key" in case and case.get("error", "not authentic") == "not authentic":
                plaintext = case.get("plaintext")
                answer = (
                    "AuthenticationError" if plaintext is None else crc32(bytes.fromhex(plaintext))
                )
                file, key = bytes.fromhex(case["file"]), bytes.fromhex(case["key"])
                yield Question(
                    f"{path.name}: {case['name']}", "decrypt", (file,), {"key": key}, answer
                )
    yield frozen("file-v1-key.cc", key=str(FIXTURES / "key-v1.key"))
    yield frozen("file-v2-keys.cc", key=str(FIXTURES / "key-v1-id.key"))
    image = str(FIXTURES / "disk-1-key.img")
    yield Question("the frozen image", "read_disk", (image,), {"key": KEY}, crc32(message(1200)))
    for size in *FILE_SIZES, 200_003:
        file = counterchain.encrypt(noise(size), key=KEY)
        about = f"the host's file of {size} bytes"
        yield Question(about, "decrypt", (file,), {"key": KEY}, crc32(noise(size)))


def files_with_other_secrets():
    """These go through `cryptography` and `pyrage`. Argon2 would take Bochs minutes."""
    yield frozen("file-v1-passphrase.cc", passphrase="corr\u00e9ct horse")
    yield frozen("file-v2-passphrase.cc", passphrase="corr\u00e9ct horse")
    yield frozen("file-v2-recipients.cc", identities=str(FIXTURES / "identity-ssh-ed25519"))
    yield frozen("file-v2-rekeyed.cc", identities=str(FIXTURES / "identity-age"))


def frozen(name, **secret):
    return Question(name, "decrypt", ((FIXTURES / name).read_bytes(),), secret, crc32(message(800)))


OUR_CODE = kernels, sectors, counter_chain, known_answers, masked, files_with_keys

"""Known answers, which a worker must give before it takes any task."""

from binascii import crc32
from functools import cache
from typing import NamedTuple

from . import _native
from .errors import CounterchainError
from .kernels import SEGMENT_KERNELS, Kernel, Tagging


class Case(NamedTuple):
    """Its key, states and data are all from `pattern`."""

    kernel: str
    cipher: str
    key_bytes: int
    state: bytes
    answer: int
    """The CRC-32 of the output, the last states and the tags."""
    lanes: int = 17
    stride: int = 33 * 16
    """With `lanes`, enough to go through the widest loops and through what they leave over."""


def pattern(size: int) -> bytes:
    return (bytes(range(251)) * (size // 251 + 1))[:size]


_SECTOR_0 = bytes(8) + (512).to_bytes(4, "little")
CASES = (
    Case("cbc-encrypt", "aes", 32, pattern(16), 0x1EB5BA5A),
    Case("cbc-decrypt", "aes", 32, pattern(16), 0x6A76C737),
    Case("ctr", "aes", 16, pattern(16), 0x7C6BE331),
    Case("ofb", "aes", 24, pattern(16), 0x9D6B79D8),
    Case("ecb-encrypt", "aes", 16, b"", 0xDE3FA447, lanes=1),
    Case("ecb-decrypt", "aes", 16, b"", 0x71E9FE37, lanes=1),
    Case("cbc-encrypt", "des", 8, pattern(8), 0x4BA76E02),
    Case("cbc-decrypt", "des", 8, pattern(8), 0x4DB91971),
    Case("sector-cbc-encrypt", "aes", 64, _SECTOR_0, 0x2CC71B5F, lanes=1, stride=33 * 512),
    Case("sector-cbc-decrypt", "aes", 64, _SECTOR_0, 0x0D060FF3, lanes=1, stride=33 * 512),
    Case("xex-ofb", "aes", 32, pattern(64), 0xA4C3DAA8, lanes=1),
    Case("xe-ofb", "aes", 32, pattern(64), 0x1EC23EE2, lanes=1),
    Case("ecsc", "ecsc", 16, pattern(16) + bytes(8), 0xFCAAD7B5, lanes=1, stride=64),
)


def answer_to(case: Case, backend: str | None = None) -> int:
    tagging = Tagging(pattern(32), 0, of_output=True)
    kernel = Kernel(case.kernel, case.cipher, pattern(case.key_bytes), backend, tagging)
    data = memoryview(pattern(case.lanes * case.stride))
    out = memoryview(bytearray(len(data)))
    lanes = case.stride, range(case.lanes)
    states, tags = kernel.run_and_tag(case.state * case.lanes, data, out, *lanes)
    return crc32(states + tags, crc32(out))


SEGMENT_ANSWER = 0x6FE20046


def answer_for_segments() -> int:
    """The CRC-32 of a sealed segment, of what opening it gives, and of that verdict."""
    plaintext, key = memoryview(pattern(9000)), pattern(96)
    state = bytes(8) + len(plaintext).to_bytes(4) + bytes(4) + bytes([1, 16]) + pattern(16) + b"\0"
    seal, open = (Kernel(name, "aes", key) for name in SEGMENT_KERNELS)
    sealed = memoryview(bytearray(seal.output_bytes(state, len(plaintext))))
    opened = memoryview(bytearray(len(plaintext)))
    seal.run_segment(state, plaintext, sealed)
    return crc32(open.run_segment(state, sealed[16:], opened), crc32(opened, crc32(sealed)))


@cache
def self_test() -> None:
    """Raise unless each kernel is right, on the back end that it takes by default."""
    for case in CASES:
        if answer_to(case) != case.answer:
            raise _wrong(case.kernel, case.cipher)
    if answer_for_segments() != SEGMENT_ANSWER:
        raise _wrong(" or ".join(SEGMENT_KERNELS), "aes")


def _wrong(kernel: str, cipher: str) -> CounterchainError:
    return CounterchainError(
        f"the kernel {kernel} gives a wrong answer for {cipher} on this host, "
        f"with the back end {_native.resolve(cipher, None)}",
        "reinstall counterchain there; if that does not help, do not use the host",
    )

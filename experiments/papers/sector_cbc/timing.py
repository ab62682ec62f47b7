"""Images of up to 5 GB, encrypted through one window of memory. No disk is used or timed."""

import hmac
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ....common import _native
from ....common.modes.sector_cbc import BLOCK, SECTOR_SIZES
from ...lab import Case, Lab, Timing, Trial, wrong_bytes
from ...profiles import TEXTBOOK, TUNED
from ...published import published

PAPER = published("sector-cbc")
TABLE = "table"
"""Every size, on the tuned back end and all cores."""
ONE_SIZE = TEXTBOOK, TUNED
"""One size, on one thread and on all cores. Each is named for the back end that it asks for."""
SERIAL, SECTORS, XTS = "cbc", "sector-cbc", "xts"

WINDOW_BYTES = 16 << 20
"""Also the longest data unit that XTS allows."""


@dataclass(frozen=True, kw_only=True)
class Sectored(Case):
    """`processes` counts threads."""

    sector_bytes: int = 0


def trials(lab: Lab) -> Iterator[Trial]:
    image = _Image(lab)

    def group(series: str, megabytes: int, threads: list[int], repeats: int) -> Iterator[Trial]:
        case = partial(Sectored, series=series, size_bytes=megabytes * 10**6)
        cases = [case(mode=SERIAL), *([] if series == TEXTBOOK else [case(mode=XTS)])]
        for count in threads:
            cases += [case(mode=SECTORS, processes=count, sector_bytes=s) for s in SECTOR_SIZES]
        for each in cases:
            yield Trial(each, repeats, partial(image.time, each), warm_up=series == TUNED)

    sizes: list[int] = PAPER["size_mb"]
    for megabytes in sizes[:2] if lab.quick else sizes:
        yield from group(TABLE, megabytes, [lab.cores], 6 if megabytes <= 200 else 3)
    for series in ONE_SIZE:
        yield from group(series, 4 if lab.quick else sizes[0], sorted({1, lab.cores}), 6)


class _Image:
    """One window of plaintext, over and over, under rising sector numbers or one long chain."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._key = lab.random("keys").randbytes(64)

    @cached_property
    def _out(self) -> memoryview:
        return memoryview(bytearray(WINDOW_BYTES + BLOCK))  # OpenSSL wants a spare block.

    def time(self, case: Sectored) -> Timing:
        window = self._lab.message(WINDOW_BYTES)
        offsets = range(0, case.size_bytes, WINDOW_BYTES)
        windows = {offset: window[: case.size_bytes - offset] for offset in offsets}
        if case.mode == XTS:
            return self._lab.time_locally(partial(self._xts, windows), "openssl")
        backend = TEXTBOOK if case.series == TEXTBOOK else None
        self._out[:WINDOW_BYTES] = window  # Or an earlier ciphertext could pass for this one.
        job = partial(self._ours, case, backend, windows)
        timing = self._lab.time_locally(job, _native.resolve("aes", backend), case.processes)
        if not self._is_correct(case, offsets[-1], windows[offsets[-1]]):
            raise wrong_bytes(case, timing)
        return timing

    def _ours(self, case: Sectored, backend: str | None, windows: dict[int, memoryview]) -> None:
        api = self._lab.local(case.processes)
        encrypt = partial(api.encrypt_raw, mode=case.mode, backend=backend, insecure=True)
        iv, size = bytes(BLOCK), case.sector_bytes
        for offset, data in windows.items():
            if case.mode == SERIAL:
                output = encrypt(data, out=self._out, key=self._key[:32], iv=iv, no_pad=True)
                iv = bytes(output[-BLOCK:])
            else:
                first = offset // size
                encrypt(data, out=self._out, key=self._key, sector_size=size, first_sector=first)

    def _xts(self, windows: dict[int, memoryview]) -> None:
        """A call from Python for each sector would time Python, so a window is one data unit."""
        for offset, data in windows.items():
            tweak = modes.XTS(offset.to_bytes(BLOCK, "little"))
            Cipher(algorithms.AES(self._key), tweak).encryptor().update_into(data, self._out)

    def _is_correct(self, case: Sectored, offset: int, data: memoryview) -> bool:
        """OpenSSL must decrypt the last sector, or the end of the one chain."""
        unit = case.sector_bytes or max(SECTOR_SIZES)
        start = (len(data) - 1) // unit * unit
        if case.mode == SERIAL:
            iv = bytes(self._out[start - BLOCK : start])
        else:
            number = ((offset + start) // unit).to_bytes(8, "little")
            iv = hmac.digest(self._key[32:], number, "sha256")[:BLOCK]
        decryptor = Cipher(algorithms.AES(self._key[:32]), modes.CBC(iv)).decryptor()
        return decryptor.update(self._out[start : len(data)]) == data[start:]

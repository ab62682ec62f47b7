"""What unpredictable IVs prevent, a watermark, and what they do not, a chosen change."""

from typing import NamedTuple

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ....common.modes.sector_cbc import BLOCK
from ...lab import Basis, Claim, Data, Finding, Lab, Observation, Plot, Table
from ...modes.blocks import flipped, split
from ...report import plots

SECTOR = 512
MARK = (
    "                         ",
    " #   #  ###  ####  #   # ",
    " ## ## #   # #   # #  #  ",
    " # # # #   # #   # # #   ",
    " # # # ##### ####  ##    ",
    " #   # #   # # #   # #   ",
    " #   # #   # #  #  #  #  ",
    " #   # #   # #   # #   # ",
    "                         ",
)


class Watermark(NamedTuple):
    """Pictures, row by row: the one in the file, then what each ciphertext shows of it."""

    planted: list[bool]
    numbered_ivs: list[bool]
    hmac_ivs: list[bool]
    xts: list[bool]


class Forgeries(NamedTuple):
    """How often one flip in the ciphertext changed just the chosen bit of a plaintext block."""

    tries: int
    sector_cbc: int
    xts: int


def _tweak(sector: int) -> bytes:
    return sector.to_bytes(BLOCK, "little")


def _xts(key: bytes, sector: int) -> Cipher[modes.XTS]:
    return Cipher(algorithms.AES(key), modes.XTS(_tweak(sector)))


def _seen(sectors: list[bytes]) -> list[bool]:
    """All that the observer does, with no key: compare each even sector with the next."""
    return [even == odd for even, odd in zip(sectors[::2], sectors[1::2], strict=True)]


def _watermark(lab: Lab) -> Watermark:
    """An even sector's number and the next differ in one bit. A set pixel cancels that bit."""
    draw, encrypt = lab.random("watermark").randbytes, lab.local().encrypt_raw
    key, planted = draw(64), [pixel == "#" for pixel in "".join(MARK)]
    file = []
    for pixel in planted:
        even = draw(SECTOR)
        file += [even, flipped(even, 0) if pixel else draw(SECTOR)]
    numbered = [
        bytes(encrypt(sector, mode="cbc", key=key[:32], iv=_tweak(number), no_pad=True))
        for number, sector in enumerate(file)
    ]
    image = encrypt(b"".join(file), mode="sector-cbc", key=key, sector_size=SECTOR)
    keyed = split(bytes(image), SECTOR)
    xts = [_xts(key, number).encryptor().update(sector) for number, sector in enumerate(file)]
    return Watermark(planted, _seen(numbered), _seen(keyed), _seen(xts))


def _forgeries(lab: Lab) -> Forgeries:
    draw, api = lab.random("forgeries"), lab.local()
    key, plaintext = draw.randbytes(64), draw.randbytes(SECTOR)
    ours = bytes(api.encrypt_raw(plaintext, mode="sector-cbc", key=key))
    theirs = _xts(key, 0).encryptor().update(plaintext)

    tries, sector_cbc, xts = 200, 0, 0
    for bit in draw.sample(range(8 * BLOCK, 8 * SECTOR), tries):
        start = bit // 8 // BLOCK * BLOCK
        block, earlier = slice(start, start + BLOCK), bit - 8 * BLOCK
        wanted = flipped(plaintext, bit)[block]
        forged = api.decrypt_raw(flipped(ours, earlier), mode="sector-cbc", key=key)
        sector_cbc += forged[block] == wanted
        xts += _xts(key, 0).decryptor().update(flipped(theirs, bit))[block] == wanted
    return Forgeries(tries, sector_cbc, xts)


WATERMARK = Observation("watermark", Watermark, _watermark)
FORGERIES = Observation("forgeries", Forgeries, _forgeries)


def _mark_shows(data: Data) -> Finding:
    mark = data.observed(WATERMARK)
    shown = f"{sum(mark.numbered_ivs)} of {sum(mark.planted)} pixels show"
    return Finding.of(mark.numbered_ivs == mark.planted, shown)


def _mark_is_gone(data: Data) -> Finding:
    mark = data.observed(WATERMARK)
    shown = f"{sum(mark.hmac_ivs)} of {sum(mark.planted)} pixels show"
    return Finding.of(not any(mark.hmac_ivs), shown)


def _has_integrity(data: Data) -> Finding:
    tries, ours, xts = data.observed(FORGERIES)
    return Finding.of(not ours, f"{ours} of {tries} chosen bits flipped unnoticed; {xts} under XTS")


CLAIMS = [
    Claim(
        "Sector numbers as IVs let a crafted file show through",
        "Section 1",
        "no figure",
        "Comparing ciphertext sectors, with no key, gives back the planted picture exactly.",
        _mark_shows,
        evidence="watermark",
    ),
    Claim(
        "HMAC IVs remove that watermark",
        "Section 2.1",
        "no figure",
        "The same comparison finds no pixel.",
        _mark_is_gone,
        evidence="watermark",
    ),
    Claim(
        "The mode ends malleability, and keeps integrity",
        "Sections 1 and 2.2",
        "its check, a round trip, passes",
        "No flip of a ciphertext bit turns a plaintext block into one that was chosen beforehand.",
        _has_integrity,
        evidence="chosen-changes",
        alarm="Sector CBC does not keep integrity",
    ),
]


def _picture(data: Data) -> Plot:
    figure, panels = plots.panels(4, height=1.5)
    titles = "Planted in a file", "CBC, sector-number IVs", "CBC, HMAC IVs", "XTS"
    for axes, title, pixels in zip(panels, titles, data.observed(WATERMARK), strict=True):
        grid = np.reshape(pixels, (len(MARK), -1))[::-1]
        axes.pcolormesh(grid, cmap="Blues", vmin=-0.1, vmax=1.1, edgecolors="white", linewidth=0.3)
        axes.set(title=title, aspect="equal")
        axes.set_axis_off()
    caption = (
        "Each pixel is two neighbouring sectors of a crafted file, dark where their ciphertexts "
        "are equal. Whoever sees the disk can draw the last three pictures, without the key."
    )
    return Plot("watermark", "A watermark in the ciphertext", caption, (Basis.MEASURED,), figure)


def _changes(data: Data) -> Table:
    tries, ours, xts = data.observed(FORGERIES)
    rows = [["sector CBC", str(tries), str(ours)], ["XTS", str(tries), str(xts)]]
    caption = "One bit of ciphertext is flipped, to change one chosen bit of a plaintext block."
    header, marked = ["", "tries", "successes"], frozenset({(0, 2)} if ours else ())
    return Table("Chosen changes", caption, (Basis.MEASURED,), header, rows, marked)


EXHIBITS = (_picture, _changes)

"""A picture to encrypt. Each pixel is one block, whose first three bytes are its colour.

So equal blocks of ciphertext have equal colours, and damage to a block shows in one pixel.
"""

import io

import numpy as np
from matplotlib.image import imsave
from numpy.typing import NDArray

from .example import BLOCK

WIDTH, HEIGHT = 96, 72
_SIZE = BLOCK * WIDTH * HEIGHT

Pixels = NDArray[np.uint8]

_SKY, _STEEL, _BRASS, _INK = (227, 240, 249), (91, 104, 118), (230, 181, 60), (31, 41, 51)
_CHANGED = 185, 58, 22


def padlock() -> bytes:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    across = abs(x - (WIDTH - 1) / 2)
    shackle = np.hypot(across, np.minimum(y - 25, 0))
    body = np.hypot(np.maximum(across - 26, 0), np.maximum(abs(y - 49) - 14, 0))
    keyhole = (np.hypot(across, y - 45) < 6.3) | ((across < 3) & (abs(y - 53) < 7))
    blocks = np.zeros((HEIGHT, WIDTH, BLOCK), np.uint8)
    pixels = blocks[..., :3]
    pixels[:] = _SKY
    pixels[(abs(shackle - 16.5) < 4.4) & (y < 35)] = _STEEL
    pixels[body < 4] = _BRASS
    pixels[keyhole] = _INK
    return blocks.tobytes()


def pixels_of(data: bytes) -> Pixels:
    return _blocks(data)[..., :3].copy()


def changes(before: bytes, after: bytes) -> Pixels:
    """A pale copy of `before`, in which the blocks that differ are red."""
    pixels = (pixels_of(before) // 5 + 204).astype(np.uint8)
    pixels[(_blocks(before) != _blocks(after)).any(axis=2)] = _CHANGED
    return pixels


def _blocks(data: bytes) -> NDArray[np.uint8]:
    """Damaged padding may leave a message a little longer or shorter."""
    return np.frombuffer(data[:_SIZE].ljust(_SIZE, b"\0"), np.uint8).reshape(HEIGHT, WIDTH, BLOCK)


def png(pixels: Pixels) -> bytes:
    imsave(file := io.BytesIO(), pixels, format="png", metadata={"Software": "counterchain"})
    return file.getvalue()

"""Intel's multi-buffer library as a peer, through the driver in intel.c."""

import ctypes
import platform
import shutil
from functools import partial
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.ciphers.modes import CBC

from ...common import _native
from ...common.errors import CounterchainError
from .buffers import IV, KEY, Message
from .pairing import Contender, timed
from .rows import require_correct
from .workspace import run


class UnavailableError(Exception):
    """Says what this machine lacks."""


class Intel:
    def __init__(self, folder: Path) -> None:
        """Build the driver in `folder`, and load it."""
        try:
            driver = ctypes.CDLL(str(_build(folder)))
        except OSError as error:
            raise UnavailableError(f"Intel's driver does not load: {error}") from None
        driver.start.restype = driver.version.restype = ctypes.c_char_p
        if not (code := driver.start()):
            raise UnavailableError("Intel's library does not run on this CPU")
        self.version = f"{driver.version().decode()} ({code.decode()})"
        self._encrypt = driver.encrypt_chains
        self._encrypt.argtypes = [ctypes.c_void_p] * 4 + [ctypes.c_size_t] * 2

    def chains(self, message: Message) -> Contender:
        """The 16 CBC chains of `cc`, from and to the same bytes, after checking them."""
        size = len(message.data) // 16 * 16
        framing = _native.Framing.to_encrypt("aes", None, KEY, IV, 16, len(message.data))
        ivs, stride = framing.ivs, framing.stride
        out = (ctypes.c_char * size).from_buffer(message.out, len(framing.head))
        work = partial(self._encrypt, KEY, ivs, message.data, out, size, stride)

        expected = b"".join(
            Cipher(AES(KEY), CBC(ivs[16 * chain :][:16]))
            .encryptor()
            .update(message.data[at : min(at + stride, size)])
            for chain, at in enumerate(range(0, size, stride))
        )
        ctypes.memset(out, 0, size)  # `cc` may have left the right answer there.
        require_correct(work() == 0 and out.raw == expected, "Intel's CBC")
        return timed(work, message.calls)


def _build(folder: Path) -> Path:
    if platform.machine().lower() not in ("x86_64", "amd64"):
        raise UnavailableError("Intel's library is for x86-64 only")
    if not shutil.which("cc"):
        raise UnavailableError("there is no C compiler, cc, to build Intel's driver")
    source, driver = Path(__file__).with_suffix(".c"), folder / "intel.so"
    if not driver.exists():
        try:
            run(["cc", "-O2", "-shared", "-fPIC", source, "-o", driver, "-lIPSec_MB"])
        except CounterchainError:
            raise UnavailableError(
                "cc cannot build with Intel's library: install libipsec-mb-dev"
            ) from None
    return driver

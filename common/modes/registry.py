"""Every mode by name, and the checks that a request passes before any work starts."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, SupportsIndex

from .. import _native
from ..arguments import checked_bytes, checked_text, integer_in
from ..errors import CounterchainError
from .base import Mode, Request, check_processes
from .cbc import CBC
from .cc import CC
from .ccm import CCM
from .ctr import CTR
from .ecb import ECB
from .ecsc import ECSC
from .ofb import OFB
from .sector_cbc import SECTOR_CBC
from .tweakable_ofb import XE_OFB, XEX_OFB

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from .own.block_mode import BlockMode

MODES = {
    mode.name: mode for mode in (CC, CBC, CTR, ECB, OFB, CCM, XEX_OFB, XE_OFB, SECTOR_CBC, ECSC)
}
SETTINGS = {setting.name: setting for mode in MODES.values() for setting in mode.settings}


def prepare(
    mode: "str | BlockMode | Mode | None" = None,
    key: "Buffer | None" = None,
    cipher: str | None = None,
    iv: "Buffer | None" = None,
    processes: SupportsIndex | None = None,
    no_pad: bool = False,
    backend: str | None = None,
    insecure: bool = False,
    **settings: SupportsIndex | None,
) -> tuple[Mode, Request]:
    """Check the options of `raw` against the mode that they name."""
    if settings and (unknown := settings.keys() - SETTINGS.keys()):
        hint = "here it is called `processes`" if "chains" in unknown else "check its spelling"
        raise CounterchainError(f"there is no option `{min(unknown)}`", hint)
    if mode is None:
        raise CounterchainError("`mode` is missing", f"choose {_either(MODES)}")
    if key is None:
        raise CounterchainError("`key` is missing", "pass the cipher's key, as bytes")
    chosen = find(mode)
    mode = chosen.name
    cipher = cipher or next(iter(chosen.keys))
    if not isinstance(cipher, str) or cipher not in chosen.keys:
        hint = f"use {_either(chosen.keys)}"
        checked_text(cipher, "`cipher`", hint)
        raise CounterchainError(f"{mode} does not run over {cipher}", hint)
    if not insecure:
        _refuse_weak(chosen, cipher, backend)
    if backend is not None:
        hint = "leave out --backend for the fastest"
        try:
            _native.resolve(cipher, checked_text(backend, "`backend`", hint))
        except ValueError as error:
            raise CounterchainError(str(error), hint) from None

    key = checked_bytes(key, "key")
    if len(key) not in chosen.keys[cipher]:
        raise CounterchainError(
            f"the key has {len(key)} bytes",
            f"{mode} over {cipher} takes {_either(chosen.keys[cipher])}, at two hex digits a byte",
        )
    if no_pad and chosen.always_pads:
        raise CounterchainError(f"{mode} always pads", "leave out --no-pad")
    return chosen, Request(
        cipher,
        key,
        _iv(chosen, cipher, iv),
        backend,
        check_processes(processes),
        not no_pad,
        _settings(chosen, settings) if settings or chosen.settings else {},
    )


def find(mode: "str | BlockMode | Mode") -> Mode:
    """A string is only ever a name: a program that passes one on must not come to run a file."""
    if isinstance(mode, str) and mode in MODES:
        return MODES[mode]
    if isinstance(mode, Mode):
        return mode
    from .own.block_mode import BlockMode, mode_of

    if isinstance(mode, BlockMode):
        return mode_of(mode)
    if str(mode).endswith(".py"):
        raise CounterchainError(
            f"`mode` is a file's name, {mode}", "import that file, and pass its BlockMode"
        )
    hint = f"choose {_either(MODES)}, or pass a BlockMode"
    raise CounterchainError(f"there is no mode {checked_text(mode, '`mode`', hint)!r}", hint)


def _refuse_weak(mode: Mode, cipher: str, backend: str | None) -> None:
    if mode.weakness:
        weakness = f"{mode.name} {mode.weakness}"
    elif cipher == "des":
        weakness = "a DES key is short enough to find by search"
    elif backend == "textbook":
        weakness = "the textbook back end leaks its key through timing"
    else:
        return
    raise CounterchainError(weakness, "to study it anyway, pass --insecure")


def _iv(mode: Mode, cipher: str, iv: "Buffer | None") -> bytes:
    sizes = mode.iv_sizes(cipher)
    if iv is None and mode.iv_optional:
        return os.urandom(sizes[0])
    iv = b"" if iv is None else checked_bytes(iv, "IV")
    if len(iv) in sizes:
        return iv
    if sizes == (0,):
        raise CounterchainError(f"{mode.name} takes no IV", "leave out --iv-hex")
    raise CounterchainError(
        f"the IV has {len(iv)} bytes" if iv else f"{mode.name} needs an IV",
        f"give it with --iv-hex: {_either(sizes)} bytes, at two hex digits a byte",
    )


def _settings(mode: Mode, given: Mapping[str, SupportsIndex | None]) -> dict[str, int]:
    known = {setting.name: setting for setting in mode.settings}
    values = {name: setting.default for name, setting in known.items()}
    for name, value in given.items():
        words = name.replace("_", " ")
        if value is None:
            continue
        if name not in known:
            raise CounterchainError(f"{mode.name} takes no {words}", "leave it out")
        if (number := integer_in(value, known[name].allowed)) is None:
            raise CounterchainError(
                f"the {words} cannot be {value!r}", f"use {_either(known[name].allowed)}"
            )
        values[name] = number
    return values


def _either(choices: Iterable[object]) -> str:
    if isinstance(choices, range):
        return f"{choices[0]:,} to {choices[-1]:,}"
    *others, last = map(str, choices)
    return f"{', '.join(others)} or {last}" if others else last

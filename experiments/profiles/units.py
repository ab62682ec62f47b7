"""Rates, speeds and times, as people write them."""

import re

_QUANTITY = re.compile(r"(\d+(?:\.\d*)?(?:e[+-]?\d{1,2})?|\.\d+) *(\D*)", re.IGNORECASE)
_DECIMAL = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_BINARY = {"ki": 2**10, "mi": 2**20, "gi": 2**30, "ti": 2**40}
_PREFIX = "([kmgt]i?|)(?:ilo|ega|iga|era)?"
_PER_SECOND = "(?:(?: ?/ ?| per )s(?:ec|econd)?|ps)"
_SECONDS = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0}


def parse_rate(text: str) -> int:
    """Bits a second, from a rate such as `100mbit`, `1Gbps` or `1 Gb/s`."""
    if re.search(r"B(/[sS]|ps)", text):
        raise ValueError(f"{text!r} counts bytes, and a link's rate is in bits, as in 100 Mb/s")
    return round(
        _scaled(text, f"(?:b|bits?){_PER_SECOND}?|", "a link rate such as 100mbit or 1Gbps")
    )


def parse_speed(text: str) -> float:
    """Bytes a second, from a speed such as `50MB/s`."""
    if re.search(r"[KMGT]b|bit", text):
        raise ValueError(f"{text!r} counts bits, and a kernel's speed is in bytes, as in 50 MB/s")
    return _scaled(text, f"(?:b|bytes?){_PER_SECOND}", "a speed such as 50MB/s")


def parse_time(text: str) -> float:
    """Seconds, from a time such as `200us` or `1 ms`."""
    if text.strip() in ("0", "0.0"):
        return 0.0
    match = _QUANTITY.fullmatch(text.strip())
    if not match or (unit := match[2].casefold().removesuffix("ec")) not in _SECONDS:
        raise ValueError(f"{text!r} is not a time such as 200us or 1ms")
    return float(match[1]) * _SECONDS[unit]


def _scaled(text: str, unit: str, wanted: str) -> float:
    match = _QUANTITY.fullmatch(text.strip())
    if not match or not (prefix := re.fullmatch(f"{_PREFIX}(?:{unit})", match[2].lower())):
        raise ValueError(f"{text!r} is not {wanted}")
    return float(match[1]) * (_DECIMAL | _BINARY)[prefix[1]]


def rate_text(bits: float) -> str:
    if bits < 999.5e3:
        return f"{bits / 1e3:.3g} kb/s"
    return f"{bits / 1e9:.3g} Gb/s" if bits >= 999.5e6 else f"{bits / 1e6:.3g} Mb/s"

"""Goals that depend on the CPU."""

from ...common import _native


def by_width(with_avx512: float, without: float) -> float:
    """AVX-512 counts only where the AES instructions have that width too."""
    return with_avx512 if _native.resolve("aes", None) == "vaes512" else without

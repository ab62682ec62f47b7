"""Comparing tags and keys."""


def same_secret(a: bytes, b: bytes) -> bool:
    """Compare in constant time. The import loads a second OpenSSL, which encrypting can skip."""
    from hmac import compare_digest

    return compare_digest(a, b)

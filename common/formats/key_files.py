"""Knows the small files whose loss would lose other data, so that no output replaces one."""

import re

LONGEST = 1 << 17
"""A cluster file with all the hosts that it may have is shorter."""

_HEX = r"""\s*=\s*["'](0x)?[0-9a-f\s]{64,}["']"""
_TOML_FILES = {
    "a worker's key": (f"secret{_HEX}", r"allow\s*=\s*\["),
    "a cluster file": (f"coordinator_secret{_HEX}", f"worker_public{_HEX}"),
    "the side file of a disk image": (f"salt{_HEX}", f"key_check{_HEX}"),
}


def kind_of(contents: bytes) -> str | None:
    """Such as "a key file". Bare hex does not count, since it could be a checksum."""
    if len(contents) > LONGEST or b"\0" in contents:
        return None
    text = re.sub("#.*", "", "\n".join(contents.decode("utf-8-sig", "replace").splitlines()))
    text = text.lower()
    if re.fullmatch(r"(counterchain-key-\d+-[0-9a-f]+)+", "".join(text.split())):
        return "a key file"
    if re.match(r"\s*(age-secret-key-1|-----begin [a-z ]*private key-----)", text):
        return "a private key"
    for kind, lines in _TOML_FILES.items():
        if all(re.search(rf"(?m)^[ \t]*{line}", text) for line in lines):
            return kind
    return None

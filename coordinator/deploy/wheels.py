"""Wheels made from what is installed here, which takes no compiler, no pip and no internet."""

import base64
import csv
import hashlib
import io
import platform
import re
import zipfile
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata, util
from pathlib import Path

from packaging.requirements import Requirement
from packaging.tags import Tag, parse_tag, platform_tags
from packaging.utils import canonicalize_name

from ...common import _native
from ...common.version import VERSION

WORKER_REQUIRES = ("click", "cryptography", "msgpack", "pyzmq")
S3_REQUIRES = ("botocore", "fsspec")
_LEFT_BY_INSTALLERS = {"INSTALLER", "RECORD", "REQUESTED", "direct_url.json"}


@dataclass(frozen=True)
class Wheel:
    tags: frozenset[Tag]
    data: bytes = field(repr=False)


def dependencies(names: tuple[str, ...] = WORKER_REQUIRES) -> set[str]:
    """`names`, and everything that they need in turn."""
    found: set[str] = set(names)
    for name in names:
        for need in map(Requirement, metadata.requires(name) or ()):
            if need.marker is None or need.marker.evaluate({"extra": ""}):
                found |= dependencies((canonicalize_name(need.name),))
    return found


@cache
def repack(name: str) -> Wheel:
    """An installed distribution as a wheel again, with no tags if it never was one."""
    installed = metadata.distribution(name)
    lines = re.findall(r"^Tag: (\S+)", installed.read_text("WHEEL") or "", re.MULTILINE)
    files = {
        path.as_posix(): path.read_binary()
        for path in installed.files or ()
        if path.suffix != ".pyc" and path.parts[0] != ".." and path.name not in _LEFT_BY_INSTALLERS
    }
    if not (lines and files):
        return Wheel(frozenset(), b"")
    return Wheel(frozenset(tag for line in lines for tag in parse_tag(line)), _pack(files))


@cache
def worker_wheel() -> Wheel:
    """The worker's half of counterchain, from wherever it is imported: it may be editable."""
    extension = Path(_native.__file__)
    native = extension.read_bytes()
    files = {f"counterchain/common/{extension.name}": native}
    for package in ("common", "worker"):
        spec = util.find_spec(f"counterchain.{package}")
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for path in folder.rglob("*.py"):
            files[f"counterchain/{package}/{path.relative_to(folder)}"] = path.read_bytes()

    tag = Tag("cp311", "abi3", _platform_of(native))
    headers = {
        "METADATA": ["Metadata-Version: 2.1", "Name: counterchain", f"Version: {VERSION}"],
        "WHEEL": ["Wheel-Version: 1.0", "Root-Is-Purelib: false", f"Tag: {tag}"],
    }
    for name, lines in headers.items():
        files[f"counterchain-{VERSION}.dist-info/{name}"] = "\n".join([*lines, ""]).encode()
    return Wheel(frozenset([tag]), _pack(files))


def glibc_needed() -> str | None:
    """The oldest glibc that can load the kernels as they were built, if they use glibc."""
    (tag,) = worker_wheel().tags
    match = re.match(r"manylinux_2_(\d+)", tag.platform)
    return f"2.{match[1]}" if match else None


def _platform_of(native: bytes) -> str:
    """A library needs the newest glibc whose symbols it names, often older than the builder's."""
    if minors := re.findall(rb"\0GLIBC_2\.(\d+)", native):
        return f"manylinux_2_{max(map(int, minors))}_{platform.machine()}"
    return min(platform_tags(), key=lambda name: name.startswith("linux_"))


def _pack(files: dict[str, bytes]) -> bytes:
    """The same files always give the same bytes, so a host can tell that it has them already."""
    info = next(name for name in files if name.endswith(".dist-info/WHEEL")).removesuffix("WHEEL")
    record = io.StringIO()
    rows = csv.writer(record)
    for name, data in sorted(files.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([f"{info}RECORD", "", ""])

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in [*sorted(files.items()), (f"{info}RECORD", record.getvalue().encode())]:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()

"""Every command that writes, and how to tell that what it wrote is whole."""

import json
import random
from collections.abc import Callable
from functools import cache
from io import BytesIO
from typing import NamedTuple

from counterchain import Coordinator, CounterchainError, open_disk
from counterchain.common.formats import cluster_file, keys
from counterchain.common.formats.header_versions import parse_header
from counterchain.common.formats.side_file import SideFile
from counterchain.common.protocol import identity

from .reference import ctr

SECTOR = 512
KEY, IV = bytes(range(32)), bytes(range(16))
PLAIN = random.Random(1).randbytes(9000 * SECTOR)  # More than one segment.
OLD = random.Random(2).randbytes(len(PLAIN))  # Of a size that a new side file would accept.
LARGE = PLAIN * 4  # Enough to be sent to the disk while it is still being written.
PATCH, OFFSET = OLD[:1_500_000], 1000
PATCHED = PLAIN[:OFFSET] + PATCH + PLAIN[OFFSET + len(PATCH) :]
CTR = ctr(KEY, IV, PLAIN)


class Output(NamedTuple):
    whole: Callable
    midway: Callable = lambda path: False
    """What else it may be after a failure. Only what is written in place has such a state."""


class Writer(NamedTuple):
    line: str
    """The arguments, with `cat FILE |` before them or `> FILE` after, as in a shell."""
    outputs: dict[str, Output]
    replaces: bool = False
    """Whether `out` exists beforehand."""


def make_inputs(folder):
    for name, content in {"plain": PLAIN, "patch": PATCH, "ctr": CTR}.items():
        (folder / name).write_bytes(content)
    (folder / "key").write_text(KEY.hex())
    _coordinator().encrypt_file(folder / "plain", folder / "sealed", key=KEY)
    _coordinator().encrypt_file(BytesIO(LARGE), folder / "large", key=KEY)
    _coordinator().encrypt_disk(folder / "plain", folder / "image", key=KEY)


def holds(check, path):
    try:
        return check(path)
    except (CounterchainError, OSError, ValueError):
        return False


@cache
def _coordinator():
    return Coordinator(threads=1)


def _exactly(content):
    return Output(lambda path: path.read_bytes() == content)


def _decrypts(path):
    _coordinator().decrypt_file(path, opened := BytesIO(), key=KEY)
    return opened.getvalue() == PLAIN


def _is_rekeyed(path):
    return parse_header(path.read_bytes(), "").version == 2 and _decrypts(path)


def _decrypts_raw(path):
    return _coordinator().decrypt_raw(path.read_bytes(), mode="cc", key=KEY) == PLAIN


def _contents(image):
    with open_disk(image, key=KEY) as disk:
        return disk.read()


def _is_true_side_file(path):
    """Its image may not have come yet, but then it must not open what has the image's name."""
    SideFile.read(path)
    return not holds(lambda image: _contents(image) != PLAIN, path.with_suffix(""))


def _has_only_old_and_new_sectors(image):
    found = _contents(image)
    sectors = (slice(at, at + SECTOR) for at in range(0, len(PLAIN), SECTOR))
    return all(found[sector] in (PLAIN[sector], PATCHED[sector]) for sector in sectors)


def _is_worker_key(path):
    """Of the cluster file beside it, if that has come yet."""
    public = identity.public_of(identity.read_worker_key(path).secret)
    beside = path.with_name("cluster.toml")
    return not beside.exists() or cluster_file.read_cluster_file(beside).key.worker_public == public


def _anything(_):
    return True


def _is_page(path):
    return path.read_text().rstrip().endswith("</html>")


def _is_json(path):
    return json.loads(path.read_text())


def _has_whole_lines(path):
    return path.read_text().endswith("\n")


_PLAIN, _SEALED = {"out": _exactly(PLAIN)}, {"out": Output(_decrypts)}
_IMAGE = {
    "out": Output(lambda path: _contents(path) == PLAIN),
    "out.ccdisk": Output(_is_true_side_file),
}
_PATCHED = {"image": Output(lambda path: _contents(path) == PATCHED, _has_only_old_and_new_sectors)}
_CLUSTER = {
    "lab/cluster.toml": Output(cluster_file.read_cluster_file),
    "lab/worker.key": Output(_is_worker_key),
}
# A run that stops keeps what it has measured, and is resumed from that.
_RESULTS = {
    "results/.lock": Output(_anything, _anything),
    "results/report.html": Output(
        _is_page,
        _is_page,  # The mark of a run under way is removed after it.
    ),
    "results/scaling/.under-way": Output(lambda path: not path.exists(), _anything),
    "results/scaling/run.json": Output(lambda path: _is_json(path)["finished"], _is_json),
    "results/scaling/samples.csv": Output(_has_whole_lines, lambda path: "\n" in path.read_text()),
    "results/scaling/claims.json": Output(_is_json, _is_json),
    "results/scaling/tables/verdicts.csv": Output(_has_whole_lines, _has_whole_lines),
    "results/scaling/tables/verdicts.tex": Output(_has_whole_lines, _has_whole_lines),
}
_SHARED = "--cluster ../cluster.toml --shared .."

WRITERS = {
    "encrypt": Writer("encrypt -k key plain -o out", _SEALED),
    "encrypt over old": Writer("encrypt -k key plain -o out", _SEALED, replaces=True),
    "decrypt": Writer("decrypt -k key large -o out", {"out": _exactly(LARGE)}),
    "decrypt over old": Writer("decrypt -k key sealed -o out", _PLAIN, replaces=True),
    "raw encrypt": Writer(
        "raw encrypt --mode cc --key-file key plain -o out", {"out": Output(_decrypts_raw)}
    ),
    "raw decrypt over old": Writer(
        f"raw decrypt --mode ctr --key-file key --iv-hex {IV.hex()} ctr -o out",
        _PLAIN,
        replaces=True,
    ),
    "disk encrypt": Writer("disk encrypt -k key plain -o out", _IMAGE),
    "disk encrypt over old": Writer("disk encrypt -k key plain -o out", _IMAGE, replaces=True),
    "disk decrypt over old": Writer("disk decrypt -k key image -o out", _PLAIN, replaces=True),
    "disk read": Writer(
        f"disk read -k key image --offset {OFFSET} -o out", {"out": _exactly(PLAIN[OFFSET:])}
    ),
    "disk write": Writer(f"disk write -k key image --offset {OFFSET} patch", _PATCHED),
    "encrypt from a pipe": Writer("cat plain | encrypt -k key -o out", _SEALED, replaces=True),
    "encrypt redirected": Writer(
        "encrypt -k key plain > out", {"out": Output(_decrypts, _anything)}
    ),
    "encrypt on workers": Writer("encrypt -k key plain -o out --workers 2", _SEALED, replaces=True),
    "encrypt on shared storage": Writer(
        f"encrypt -k key plain -o out {_SHARED}", _SEALED, replaces=True
    ),
    "decrypt on shared storage": Writer(  # Large enough to go in whole segments.
        f"decrypt -k key large -o out {_SHARED}", {"out": _exactly(LARGE)}
    ),
    "rekey": Writer("rekey -k key --to-key key sealed", {"sealed": Output(_is_rekeyed)}),
    "keygen": Writer(
        "keygen -o out", {"out": Output(lambda path: len(keys.read_key(path)) == keys.KEY_BYTES)}
    ),
    "cluster init": Writer("cluster init lab --host 127.0.0.1", _CLUSTER),
    "experiment run": Writer("experiment run scaling --quick --threads 1 --out results", _RESULTS),
    "mode explain over old": Writer(
        "mode explain cc -o out", {"out": Output(_is_page)}, replaces=True
    ),
}

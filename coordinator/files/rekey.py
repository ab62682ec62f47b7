"""Changes who can open a file: a new header, before a copy of the same body."""

import os
import stat
from contextlib import closing
from typing import NamedTuple

from ...common.errors import AuthenticationError, CounterchainError, trying_to
from ...common.formats.header import Header
from ...common.formats.header_v2 import HeaderV2
from ...common.formats.header_versions import read_header
from ...common.formats.keyring import Keyring
from ...common.formats.slots import RecipientsSlot
from ...common.platform import filesystem, permissions, signals
from ...common.platform.copying import copy_some
from ...common.platform.syncing import WRITE_BACK_BYTES
from ...common.storage.changes import changed
from ...common.storage.open_files import OpenFile
from ...common.storage.plain_file import PlainFile
from ...common.storage.staging import Draft, Staging
from .report import Outcome, Report


class Headers(NamedTuple):
    old: Header
    new: Header


class Rekeyer:
    """The steps for one file, whether it is named or found in a tree."""

    def __init__(self, old: Keyring, new: Keyring, report: Report, sync: bool, force: bool) -> None:
        self._old, self._new, self._force = old, new, force
        self.report, self.sync = report, sync

    def headers_for(self, file: PlainFile) -> Headers | None:
        """None if an earlier run has done it."""
        header = read_header(file.open_input())
        try:
            keys = header.unlock(self._old, file.label)
        except AuthenticationError as refusal:
            if self._is_as_wanted(header):
                return None
            if self._new.recipients and _recipients_of(header):
                refusal.hint += (
                    "; an earlier run may have rekeyed it already, which only a new recipient can "
                    "tell: add that identity with -i, or check with `verify -i`"
                )
            raise
        new, _ = HeaderV2.create(self._new, header.processes, header.segment_bytes, keys)
        return Headers(header, new)

    def check_may_replace(self, file: PlainFile, may_write: bool) -> None:
        """Its owner may, even if it is read-only, as it keeps its mode and its plaintext."""
        if not (may_write or self._force or permissions.is_own(file.info)):
            raise CounterchainError(
                f"{file.label} is another user's, and you may not write it",
                "ask its owner, or add --force to replace it with a file of your own",
            )

    def write(self, file: PlainFile, headers: Headers, draft: Draft) -> int:
        """Fill the draft, and return its size."""
        OpenFile(draft.fd, file.label).write(0, bytes(headers.new))
        start, offset = headers.old.size, headers.new.size
        while left := file.info.st_size - start:
            size = min(left, WRITE_BACK_BYTES - offset % WRITE_BACK_BYTES)
            if not (count := copy_some(file.fd, start, size, draft.fd, offset)):
                raise changed(file.label)
            start, offset = start + count, offset + count
            draft.write_back.wrote(count)
            self.report.passed(count)
        return offset

    def check_still_there(self, file: PlainFile, now: os.stat_result | None) -> None:
        """The last thing before it is replaced. `now` is what has its name."""
        file.check_unchanged()
        if not (now and os.path.samestat(now, file.info)):
            raise changed(file.label)
        if not filesystem.REPLACES_OPEN_FILES:
            file.close()
        if now.st_nlink > 1:
            self.report.warn(
                f"{file.label} has other hard links, which keep the old header, "
                "and open as before unless they are rekeyed too"
            )

    def _is_as_wanted(self, header: Header) -> bool:
        """Whether it has just the new secrets' slots. Recipients can only be counted."""
        new = self._new
        if not isinstance(header, HeaderV2) or _recipients_of(header) != len(new.recipients):
            return False
        slots = [it for it in enumerate(header.slots) if not isinstance(it[1], RecipientsSlot)]
        return 0 < len(slots) == len(new.secrets) and all(
            slot.unwrap(new, header.salt, place) for place, slot in slots
        )


def _recipients_of(header: Header) -> int:
    slots = header.slots if isinstance(header, HeaderV2) else ()
    return sum(len(slot.recipients) for slot in slots if isinstance(slot, RecipientsSlot))


def check_file(path: str) -> None:
    """Refuse what cannot be replaced, without opening it."""
    with trying_to(f"read {path}"):
        mode = os.stat(path).st_mode
    if stat.S_ISDIR(mode):
        raise CounterchainError(f"{path} is a folder", "add --recursive for each .cc file in it")
    if not stat.S_ISREG(mode):
        raise CounterchainError(
            f"{path} is a pipe or a device, and cannot be replaced in one step",
            "copy it to a file, and rekey that",
        )


def rekey_file(path: str, rekeyer: Rekeyer) -> None:
    check_file(path)
    with (
        signals.watched(),
        trying_to(f"rekey {path}"),
        closing(PlainFile(filesystem.open_file(path), path)) as file,
    ):
        if not (headers := rekeyer.headers_for(file)):
            rekeyer.report.count(Outcome.DONE_BEFORE, path)
            return
        rekeyer.check_may_replace(file, os.access(path, os.W_OK))
        with closing(Staging(path, sync=rekeyer.sync)) as staging:
            staging.finish(rekeyer.write(file, headers, staging), as_old_as=file.info)
            rekeyer.check_still_there(file, os.stat(path))
            with signals.committing():
                staging.take_name()
        rekeyer.report.count(Outcome.FILE, path, file.info.st_size)

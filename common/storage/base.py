"""The interface of every storage."""

import os
import stat
from abc import ABC, abstractmethod

from ..errors import CounterchainError
from ..platform.metadata import is_same_data
from .inputs import Input
from .outputs import Output

_PIPES = stat.S_IFIFO, stat.S_IFSOCK


class Storage(ABC):
    """A place where bytes lie. Nothing is touched until a job opens it."""

    label = "the storage"
    """What a sentence calls it."""
    sync = True
    """Whether a commit waits until the output is on the disk."""
    force = False
    """Whether to write it even where that looks like a mistake."""

    @abstractmethod
    def open_input(self) -> Input: ...

    @abstractmethod
    def open_output(self) -> Output: ...

    def seeking(self) -> "Storage":
        """The same, to be read at any offset if it can be, though it would serve as a stream."""
        return self

    def stat(self) -> os.stat_result | None:
        """What the system knows of it, if it is something that exists there."""
        return None

    @property
    def is_device(self) -> bool:
        """Whether it is a block device, whose size says nothing about what it holds."""
        return bool((info := self.stat()) and stat.S_ISBLK(info.st_mode))

    @property
    def is_pipe(self) -> bool:
        """Or a socket, with which some shells join commands."""
        return bool((info := self.stat()) and stat.S_IFMT(info.st_mode) in _PIPES)

    def old_contents(self, size: int) -> bytes:
        """Up to `size` of the first bytes that an output here would replace."""
        return b""

    def holds_same_data(self, other: "Storage") -> bool:
        """Whether the two are one file or device, under whatever names."""
        return bool(
            (ours := self.stat()) and (theirs := other.stat()) and is_same_data(ours, theirs)
        )

    def refuse_to_replace(self, kept: "Storage", role: str) -> None:
        """Raise if writing here would destroy `kept`."""
        if self.holds_same_data(kept):
            raise CounterchainError(
                f"the {role} and the output ({self.label}) are the same file",
                "write to another name, so that nothing is lost",
            )

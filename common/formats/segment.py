"""One segment as work for a job. Whole or split into its chains, it gives the same bytes."""

from abc import ABC, abstractmethod
from typing import Self

from ..modes.base import Chains, Job
from ..ranges import Data
from .frames import Frame
from .header import FileKeys, Header


class Segment(Chains, ABC):
    frame: Frame

    @classmethod
    @abstractmethod
    def to_seal(
        cls, header: Header, keys: FileKeys, frame: Frame, plaintext: Data, iv: bytes
    ) -> Self: ...

    @classmethod
    @abstractmethod
    def to_open(
        cls, header: Header, keys: FileKeys, frame: Frame, stored: Data, offset: int | None
    ) -> Self:
        """`stored` is all that follows the label. The plaintext belongs at `offset`, if at all."""

    @abstractmethod
    def seal(self, job: Job) -> None:
        """Once it has run, write it to the output."""

    @abstractmethod
    def open(self, job: Job) -> bool:
        """Once it has run: whether it is authentic. Only then is its plaintext released."""

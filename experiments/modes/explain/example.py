"""The real mode under a throwaway key, beside the twin that explains it."""

import random
from typing import Any

from ....common.errors import AuthenticationError
from ....common.modes.base import Mode
from ....common.platform.console import printable
from ....coordinator import Coordinator
from ..throwaway import throwaway_options
from .formulas import idle_states
from .twins import twin_of

BLOCK = 16
_CHAINS = 3


class Example:
    def __init__(self, mode: Mode, coordinator: Coordinator) -> None:
        self.mode, self.twin, self._coordinator = mode, twin_of(mode), coordinator
        self.name = printable(mode.name)
        self.traces = self.twin.traces
        self.chains = _CHAINS if self.traces.starts and not self.twin.one_chain else 1
        self.options = throwaway_options(mode, next(iter(mode.keys)), random.Random(0).randbytes)
        self.options["processes"] = self.chains
        self.stateless = len(idle_states(self.traces.encrypt)) == self.traces.state_blocks
        self.head = BLOCK * self.twin.sends_iv
        """The bytes of a ciphertext before the message's first block."""

    def encrypt(self, plain: bytes) -> bytes:
        return bytes(self._coordinator.encrypt_raw(plain, **self.options))

    def decrypt(self, ciphertext: bytes, **options: Any) -> bytes | None:
        """None if the mode refuses it."""
        try:
            return bytes(self._coordinator.decrypt_raw(ciphertext, **self.options, **options))
        except AuthenticationError:
            return None

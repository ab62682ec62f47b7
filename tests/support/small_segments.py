"""Encrypted files whose segments are so small that a test can damage every byte."""

import io

from counterchain.common.formats import codec
from counterchain.common.formats.keyring import Keyring
from counterchain.common.formats.secret import Secret
from counterchain.common.storage.memory import Memory
from counterchain.common.watcher import Watcher
from counterchain.coordinator.runtime.runner import Runner
from counterchain.coordinator.runtime.threads import Threads

KEY = bytes(range(32))
HEADER, PLAIN, STORED = 100, 256, 256 + 96
"""The bytes of version 1's header, and of a full segment's plaintext and ciphertext."""


def sealed(plaintext, keys=(KEY,)):
    keyring, output = Keyring([Secret.of(key, None) for key in keys]), Memory()
    runner = Runner(Threads(1), Watcher())
    runner.run(
        lambda job: codec.encrypt(job, keyring, 4, PLAIN), Memory(memoryview(plaintext)), output
    )
    return output.contents()


class Counting(io.BytesIO):
    taken = 0

    def read(self, size=-1):
        self.taken += len(data := super().read(size))
        return data


class Stream(io.BytesIO):
    def seekable(self):
        return False

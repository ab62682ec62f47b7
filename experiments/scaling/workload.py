"""The job whose scaling is studied, as the user's options and the cluster decide it."""

from dataclasses import dataclass

from ...common import _native
from ...common.errors import CounterchainError
from ...common.modes.plan import BLOCK_BYTES
from ...common.modes.registry import MODES
from ..lab import Lab, Option
from ..profiles import TUNED

MB = 10**6
LARGEST = 1000 * MB
"""The most in any one job, whose input and output the coordinator holds in memory."""

_AUTO = "auto"
_SIZES = {f"{size}mb": size * MB for size in (1, 4, 16, 32, 64, 128, 256, 1000)}

OPTIONS = (
    Option("mode", "The mode to run.", tuple(MODES)),
    Option("cipher", "By default, the mode's first.", (_AUTO, *BLOCK_BYTES)),
    Option(
        "backend",
        "By default the tuned one, or the profile's on slowed workers.",
        (_AUTO, TUNED, *_native.backends()),
    ),
    Option("size", "The message of the strong-scaling runs.", (_AUTO, *_SIZES)),
    Option(
        "speed",
        "By default a --cluster runs at its real speed, and local workers at the profile's.",
        (_AUTO, "real", "profile"),
    ),
)


@dataclass(frozen=True)
class Workload:
    mode: str
    cipher: str
    backend: str | None
    size: int
    cpu_share: float

    @classmethod
    def of(cls, lab: Lab) -> "Workload":
        mode, cipher, backend, size, speed = (lab.options[option.name] for option in OPTIONS)
        ciphers = list(MODES[mode].keys)
        if cipher == _AUTO:
            cipher = ciphers[0]
        elif cipher not in ciphers:
            raise CounterchainError(f"{mode} does not run over {cipher}", "leave out --set cipher")
        real = speed == "real" or (speed == _AUTO and lab.where.cluster is not None)
        if backend == _AUTO:
            backend = TUNED if real or cipher not in BLOCK_BYTES else lab.profile.backend
        share = 1.0 if real else lab.profile.share(cipher)
        usual = (4 if lab.quick else 16) * MB if share == 1 else (MB // 2 if lab.quick else 2 * MB)
        chosen = None if backend == TUNED else backend
        return cls(mode, cipher, chosen, _SIZES.get(size, usual), share)

    @property
    def slowed(self) -> bool:
        return self.cpu_share < 1

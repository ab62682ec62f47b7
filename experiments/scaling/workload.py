"""The job whose scaling is studied, as the user's options and the cluster decide it."""

from collections.abc import Mapping
from dataclasses import replace

from ...common import _native
from ...common.errors import CounterchainError
from ...common.modes.base import BLOCK_BYTES
from ...common.modes.registry import MODES
from ...coordinator.hooks import ExecutorConfig
from ..lab import Lab, Option
from ..profiles import TUNED, Profile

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


def resolve_profile(
    options: Mapping[str, str], profile: Profile, config: ExecutorConfig
) -> Profile:
    """The machines that the job really gets, which are the ones that the report must name."""
    cipher, backend, speed = cipher_of(options), options["backend"], options["speed"]
    if speed == "real" or (speed == _AUTO and config.cluster is not None):
        profile = replace(profile.at_full_speed(), name="today", backend=TUNED)
    if config.shared is not None and profile.slows(cipher):
        raise CounterchainError(
            "shared storage is timed only at real speed", "use --set speed=real"
        )
    if backend == _AUTO:
        backend = profile.backend if cipher in BLOCK_BYTES else TUNED
    try:
        _native.resolve(cipher, None if backend == TUNED else backend)
    except ValueError as error:
        raise CounterchainError(str(error), "leave out --set backend") from None
    return replace(profile, backend=backend)


def cipher_of(options: Mapping[str, str]) -> str:
    mode, cipher = options["mode"], options["cipher"]
    if cipher == _AUTO:
        return next(iter(MODES[mode].keys))
    if cipher not in MODES[mode].keys:
        raise CounterchainError(f"{mode} does not run over {cipher}", "leave out --set cipher")
    return cipher


def message_size(lab: Lab) -> int:
    """That of the strong-scaling runs."""
    quick, full = (
        (MB // 2, 2 * MB) if lab.profile.slows(cipher_of(lab.options)) else (4 * MB, 16 * MB)
    )
    return _SIZES.get(lab.options["size"], quick if lab.quick else full)

"""The ECSC-128 paper: its four-thread model, its Eq. 1, and why the cipher is only for study."""

from ...lab import Experiment, resting_on
from . import exhibits, security, speed, timing

EXPERIMENT = Experiment(
    name="ecsc-threads",
    title="ECSC-128 on four threads",
    paper="Suwais and Samsudin, “High Performance Multithreaded Model for Stream Cipher”",
    summary="One thread against two producers and two consumers, pinned to one core and to two. "
    "The paper only outlines its cipher, so this runs our reconstruction.",
    case=timing.Pinned,
    trials=timing.trials,
    observations=[security.RECOVERED],
    headline=exhibits.headline,
    claims=[*resting_on([speed.SANITY_CHECK], speed.CLAIMS), speed.SANITY_CHECK, *security.CLAIMS],
    exhibits=[*exhibits.EXHIBITS, security.table],
)

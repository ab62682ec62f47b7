"""The masked-AES paper: its two parallel schemes, and the leakage tests that it leaves out."""

from ...lab import Experiment, resting_on
from . import exhibits, security, speed, timing

EXPERIMENT = Experiment(
    name="masked-aes",
    title="Masked AES",
    paper="Alhumyani, “AES Overhead Mitigation Using OpenMP”, 2019",
    summary="First-order masked AES on 1 to 8 threads, sharing out either blocks or S-boxes. "
    "It adds what the masking costs, and whether it hides anything.",
    case=timing.Threaded,
    trials=timing.trials,
    options=[timing.SIZES],
    observations=[security.LEAKAGE],
    headline=exhibits.headline,
    claims=[*resting_on([speed.SANITY_CHECK], speed.CLAIMS), speed.SANITY_CHECK, *security.CLAIMS],
    exhibits=[*exhibits.EXHIBITS, *security.EXHIBITS],
)

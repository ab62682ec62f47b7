"""The sector CBC paper: its Table 1, the watermark it prevents, and the tampering it allows."""

from ...lab import Experiment, resting_on
from . import exhibits, security, speed, timing

EXPERIMENT = Experiment(
    name="sector-cbc",
    title="Sector CBC for disks",
    paper="Kumar and Mondal, “Parallelizable Modes of Operation of a Block Cipher for Disk "
    "Encryption”",
    summary="CBC with an HMAC of each sector's number as its IV, against serial CBC and OpenSSL's "
    "XTS. Then what such IVs hide, and what they do not prevent.",
    case=timing.Sectored,
    trials=timing.trials,
    observations=[security.WATERMARK, security.FORGERIES],
    headline=exhibits.headline,
    claims=[*resting_on([speed.SANITY_CHECK], speed.CLAIMS), speed.SANITY_CHECK, *security.CLAIMS],
    exhibits=[*exhibits.EXHIBITS, *security.EXHIBITS],
)

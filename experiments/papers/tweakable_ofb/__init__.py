"""The tweakable OFB paper: its Tables BI to BIV, and the noisy channel that is its motive."""

from ...lab import Experiment, resting_on
from . import exhibits, noise, speed, timing

EXPERIMENT = Experiment(
    name="tweakable-ofb",
    title="Tweakable parallel OFB",
    paper="Damjanović and Simić, “Tweakable parallel OFB mode of operation with delayed thread "
    "synchronization”",
    summary="Two AES-128 chains on two threads against one AES-256 chain, by how often the threads "
    "synchronise. Then what a noisy channel does to these modes, to CBC and to Counter Chain.",
    case=timing.Buffered,
    trials=timing.trials,
    options=[timing.SIZE],
    observations=[noise.DAMAGE],
    headline=exhibits.headline,
    claims=[*resting_on([speed.SANITY_CHECK], speed.CLAIMS), speed.SANITY_CHECK, *noise.CLAIMS],
    exhibits=[*exhibits.EXHIBITS, *noise.EXHIBITS],
)

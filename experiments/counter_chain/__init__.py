"""The Counter Chain paper: its nine-machine timings, its Table 1 and its security claims."""

from ..lab import Experiment
from . import timing

EXPERIMENT = Experiment(
    name="counter-chain",
    title="Counter Chain",
    paper="El-Semary and Azim, “Counter Chain: A New Block Cipher Mode of Operation”, 2015",
    summary="Counter Chain (CC) against CBC, CTR and CCM on one coordinator and eight workers, "
    "with the paper's table of properties and its security claims put to the test.",
    trials=timing.trials,
)

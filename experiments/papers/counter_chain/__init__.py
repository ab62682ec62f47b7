"""The Counter Chain paper: its nine-machine timings, its Table 1 and its security claims."""

from ...lab import Experiment, resting_on
from . import checks, exhibits, network, properties, security, speed, timing, today
from .headline import headline

EXPERIMENT = Experiment(
    name="counter-chain",
    title="Counter Chain",
    paper="El-Semary and Azim, “Counter Chain: A New Block Cipher Mode of Operation”, 2015",
    summary="Counter Chain (CC) against CBC, CTR and CCM on one coordinator and eight workers, "
    "with the paper's table of properties and its security claims put to the test.",
    trials=timing.trials,
    observations=[timing.TIMELINE, properties.PROPERTIES, security.ATTACKS],
    headline=headline,
    claims=[
        *resting_on(checks.CLAIMS, speed.CLAIMS),
        *properties.CLAIMS,
        *security.CLAIMS,
        *checks.CLAIMS,
        *network.CLAIMS,
    ],
    exhibits=[
        exhibits.improvement,
        exhibits.cbc_and_cc,
        exhibits.ctr_and_cc,
        exhibits.absolute_times,
        exhibits.timeline,
        exhibits.time_split,
        exhibits.beyond,
        network.slower_links,
        today.plot,
        checks.real_cores,
        properties.table_1,
        properties.worked_example,
        security.table,
        security.other_attacks,
    ],
)

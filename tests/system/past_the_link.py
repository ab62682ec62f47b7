"""Measure streaming and shared storage behind a shaped link, and fail if either falls short.

    LINK=100mbit tests/system/lan.sh .venv/bin/python tests/system/past_the_link.py OUT [OPTION...]

The options go to `counterchain experiment run scaling`, whose report lands in OUT. Only the
coordinator's link is shaped. The storage is this machine's memory, which every host sees.
"""

import os
import subprocess
import sys
from pathlib import Path

from counterchain.experiments import scaling
from counterchain.experiments.lab import Verdict
from counterchain.experiments.lab.conditions import LINK_VARIABLE
from counterchain.experiments.lab.store import Store
from counterchain.experiments.profiles import link_rate

SCRIPTS = Path(sys.executable).parent


def measure(out, options):
    lan = Path(os.environ["LAN"])
    hosts = [f"lab{number + 1}" for number in range(int(os.environ.get("HOSTS", 8)))]
    init = [SCRIPTS / "counterchain", "cluster", "init", lan / "cluster"]
    subprocess.run([*init, *(f"--host={host}:7700" for host in hosts)], check=True)

    worker = [SCRIPTS / "counterchain-worker", "--listen=0.0.0.0:7700", "--threads=1"]
    worker += ["--key", lan / "cluster/worker.key", "--share", lan / "share"]
    for host in hosts:  # They end with the LAN.
        subprocess.Popen(["ip", "netns", "exec", host, *worker], stderr=subprocess.DEVNULL)

    run = [SCRIPTS / "counterchain", "experiment", "run", "scaling", "--out", out, *options]
    run += ["--cluster", lan / "cluster/cluster.toml", "--shared", lan / "share"]
    rate = str(link_rate(os.environ["LINK"]))
    subprocess.run(run, env=os.environ | {LINK_VARIABLE: rate}, check=True)


def judge(out):
    data, passed = Store(out, scaling.EXPERIMENT).data(), True
    for check in scaling.EXPERIMENT.claims:
        if check.judge in (scaling.checks.link_is_filled, scaling.checks.storage_wins):
            finding = check.finding(data)
            print(f"{check.statement}: {finding.ours}; expected {check.paper}")
            passed &= finding.verdict is Verdict.REPRODUCED
    return passed


if __name__ == "__main__":
    if len(sys.argv) < 2 or not {"LAN", "LINK"} <= os.environ.keys():
        sys.exit(__doc__)
    measure(out := Path(sys.argv[1]), sys.argv[2:])
    sys.exit(not judge(out))

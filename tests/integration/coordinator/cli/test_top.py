"""`cluster top`, beside a job of another coordinator."""

import re
import signal
import subprocess
from contextlib import closing

from counterchain import Coordinator
from counterchain.coordinator.cli.top import Row, lines, row
from counterchain.coordinator.hooks.clusters import Cluster
from support.commands import command, run
from support.hosts import Hosts


def test_a_rate_is_what_the_worker_did_between_two_polls(tmp_path):
    with Hosts(tmp_path, 1) as hosts, closing(Cluster.dial(hosts.cluster.addresses())) as cluster:
        cluster.executor.ready()
        (before,) = cluster.members(30)
        with Coordinator(cluster=hosts.cluster_file) as other:
            for size in 16_000, 3_984_000:  # A short task takes a path of its own.
                other.encrypt_raw(bytes(size), mode="ctr", key=bytes(16), iv=bytes(16))
        (after,), (later,) = cluster.members(30), cluster.members(30)
        busy, idle = row(before, after, 2).cells, row(after, later, 2).cells
        assert (busy["state"], busy["rate"]) == ("busy", "2 MB/s")
        assert (idle["state"], idle["rate"], idle["queued"]) == ("idle", "0 B/s", "0")

        hosts.processes[0].send_signal(signal.SIGSTOP)
        assert row(later, *cluster.members(0.2), 2).cells["state"] == "silent"

        hosts.kill(0)
        hosts.start(0)
        cluster.wait_for(2, 0.5)
        assert cluster.wait_for(1, 30)
        assert row(later, *cluster.members(30), 2).cells["rate"] == "-"


def test_it_shows_who_is_down_and_ends_quietly(tmp_path):
    with Hosts(tmp_path, 2) as hosts:
        hosts.kill(1)
        table = run("cluster", "top", "--once", "--cluster", hosts.cluster_file).stdout.decode()
        watch = command("cluster", "top", "--cluster", hosts.cluster_file)
        arguments = ["env", "--default-signal", *watch]  # A background job ignores SIGINT.
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as top:
            assert b"workers up" in top.stdout.readline()
            top.send_signal(signal.SIGINT)
            assert (top.communicate(timeout=30)[1], top.returncode) == (b"", 130)
    assert table.startswith("1 of 2 workers up")
    assert re.search(rf":{hosts.ports[0]} +idle ", table)
    assert re.search(rf":{hosts.ports[1]} +down  does not answer", table)


def test_a_small_terminal_keeps_the_workers_that_matter():
    rows = [Row({"worker": str(rate)}, rate) for rate in (3, 1, 2)]
    rows.append(Row({"worker": "lost"}, problem="gone"))
    summary, _, *shown = lines(rows, height=4)
    assert summary == "3 of 4 workers up, 6 B/s in all; 2 do not fit"
    assert [line.split()[0] for line in shown] == ["lost", "1"]

"""The real Compose cluster, in a copy of the project that an ordinary user owns. Needs root.

$COMPOSE is the Compose command, `docker compose` by default. The image `counterchain-test` is built
if it is missing, and removed afterwards.
"""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support.block_modes import EXAMPLES, example
from support.commands import wait_until

pytestmark = pytest.mark.timeout(1200)

ROOT = Path(__file__).parents[2]
PROJECT = "counterchain-test"
USER = 4242
SETTINGS = ("WORKERS", "PROFILE", "EXPERIMENTS", "FORM", "LINK", "OUT")
FEW = {"WORKERS": "2", "LINK": "20mbit"}


class Compose:
    def __init__(self, folder):
        self.folder = folder

    def start(self, line, settings=(), cwd=None, **options):
        cwd = cwd or self.folder
        env = {name: value for name, value in os.environ.items() if name not in SETTINGS}
        env |= {"PWD": str(cwd), "COMPOSE_PROJECT_NAME": PROJECT, **dict(settings)}
        program = shlex.split(os.environ.get("COMPOSE", "docker compose"))
        command = [*program, f"--file={self.folder / 'compose.yaml'}", *line.split()]
        return subprocess.Popen(command, cwd=cwd, env=env, **options)

    def run(self, line, settings=(), cwd=None, input=b"", status=0):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.start(line, settings, cwd, **pipes)
        out, err = process.communicate(input)
        assert process.returncode == status, (out[-4000:] + err[-4000:]).decode(errors="replace")
        return out, err.decode()


def docker(*arguments):
    return subprocess.run(["docker", *arguments], capture_output=True, text=True, check=True).stdout


def samples(results):
    path = results / "counter-chain/samples.csv"
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def compose(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    caches = "__pycache__", ".*_cache", ".hypothesis"  # Other tests may be writing there.
    unwanted = shutil.ignore_patterns(".git", ".venv", "build", "results", "target", *caches)
    shutil.copytree(ROOT, folder, ignore=unwanted, dirs_exist_ok=True)
    os.chown(folder, USER, USER)
    compose = Compose(folder)
    compose.run("down --volumes")
    yield compose
    compose.run("down --volumes --rmi=all")


@pytest.fixture(scope="module")
def said(compose):
    """The output of the default run, during which one worker is killed and started again."""
    log, victim = compose.folder / "up.log", f"{PROJECT}-worker-3"
    with log.open("w") as file:
        line = "up --exit-code-from=experiments experiments"
        run = compose.start(line, stdout=file, stderr=file)

    def wait_for(condition):
        wait_until(lambda: condition() or run.poll() is not None, 900)

    try:
        wait_for(lambda: re.search(r"counter-chain: \d\d+ of", log.read_text()))
        docker("kill", victim)
        wait_for(lambda: f"{victim} is down" in log.read_text())
        docker("start", victim)
        assert run.wait() == 0
    finally:
        run.kill()
        print(log.read_text())
    return log.read_text()


def test_one_command_ends_in_a_report_from_nine_machines(compose, said):
    assert "FORM=full docker compose up experiments" in said
    results = compose.folder / "results"
    assert (results / "report.html").stat().st_size > 0
    assert {path.stat().st_uid for path in [results, *results.rglob("*")]} == {USER}
    run = json.loads((results / "counter-chain/run.json").read_text())
    assert run["finished"]
    assert run["conditions"]["network"] == {"kind": "shaped", "rate": 10**9, "emulated": ""}
    assert len(run["workers"]) == 8


def test_the_killed_worker_cost_no_sample_and_spoiled_none(compose, said):
    assert f"worker {PROJECT}-worker-3 is back" in said
    rows = samples(compose.folder / "results")
    assert len(rows) == int(re.search(r"counter-chain: \d+ of (\d+) samples", said)[1])
    spread = [row for row in rows if row["processes"] == "8" and row["basis"] == "emulated"]
    assert {row["workers"] for row in spread} == {"8"}


def test_workers_keep_no_privilege_and_no_other_key(compose):
    compose.run("up --wait worker", FEW)
    worker = f"{PROJECT}-worker-1"
    status = docker("exec", worker, "cat", "/proc/1/status")
    assert "Uid:\t65534\t" in status
    assert "CapBnd:\t0000000000000000" in status
    with pytest.raises(subprocess.CalledProcessError, match="cluster"):
        docker("exec", "--user=nobody", worker, "cat", "/keys/cluster.toml")


def test_the_coordinator_sees_the_current_folder_and_works_in_a_pipe(compose, tmp_path):
    os.chown(tmp_path, USER, USER)
    compose.run("run --rm coordinator keygen -o my.key", FEW, tmp_path)
    assert (tmp_path / "my.key").stat().st_uid == USER

    plaintext = os.urandom(300_000)
    line = "run --rm -T coordinator {} -k my.key -v"
    sealed, said = compose.run(line.format("encrypt"), FEW, tmp_path, input=plaintext)
    assert re.search(rf"{PROJECT}-worker-\d did", said)
    opened, said = compose.run(line.format("decrypt --threads 1"), FEW, tmp_path, input=sealed)
    assert opened == plaintext
    assert "this process did" in said


def test_a_mode_of_ones_own_runs_on_the_containers(compose, one_thread, tmp_path):
    os.chown(tmp_path, USER, USER)
    shutil.copy(EXAMPLES / "pcbc.py", tmp_path)
    plaintext, key = os.urandom(300_000), os.urandom(16)
    line = f"raw encrypt --mode pcbc.py --key-hex {key.hex()} --iv-hex {key.hex()} -v"
    sealed, said = compose.run(f"run --rm -T coordinator {line}", FEW, tmp_path, input=plaintext)
    assert re.search(rf"{PROJECT}-worker-\d did", said)
    assert sealed == one_thread.encrypt_raw(plaintext, mode=example("pcbc"), key=key, iv=key)


def test_links_never_carry_more_than_was_asked_in_either_direction(compose):
    out, _ = compose.run("run --rm -T coordinator cluster check --json", FEW)
    links = [worker["link"] for worker in json.loads(out)["workers"]]
    assert len(links) == 2
    assert max(link[way] for link in links for way in ("up", "down")) < 40e6


def test_shaping_that_fails_stops_the_run_only_if_it_was_asked_for(compose):
    line = "run --rm -T --no-deps coordinator --version"
    one = {"WORKERS": "1"}
    (compose.folder / "compose.yaml").write_text(
        (ROOT / "compose.yaml").read_text().replace("[NET_ADMIN]", "[]")
    )
    assert "going on unshaped" in compose.run(line, one)[1]
    assert "error: cannot shape" in compose.run(line, {"LINK": "100mbit"}, status=1)[1]
    assert "not a link rate" in compose.run(line, {"LINK": "fast"}, status=1)[1]

"""A mode's file in `raw`, `sweep`, `compare` and `simulate`, and the examples."""

import json
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from counterchain.experiments.bench.memory import usage_of
from counterchain.experiments.lab.store import Store
from counterchain.experiments.sweep import EXPERIMENT
from nbclient import NotebookClient
from support import examples
from support.block_modes import EXAMPLES, example
from support.commands import command, fail, run
from support.experiments import invoke
from support.vectors import message

KEY, IV = bytes(range(32)), bytes(range(16))
NAMES = sorted(path.stem for path in EXAMPLES.glob("*.py"))


def flags(name):
    iv = IV * (2 if name == "ige" else 1)
    return "--mode", EXAMPLES / f"{name}.py", "--key-hex", KEY.hex(), "--iv-hex", iv.hex()


@pytest.mark.parametrize("name", NAMES)
def test_each_example_through_pipes_and_workers(one_thread, name, tmp_path):
    """This is long enough to be spooled, if it has to be."""
    plaintext, iv = message((17 << 20) + 5), bytes.fromhex(flags(name)[-1])
    ciphertext = run("raw", "encrypt", *flags(name), input=plaintext).stdout
    assert ciphertext == one_thread.encrypt_raw(plaintext, mode=example(name), key=KEY, iv=iv)
    where = "--workers", 2, "--check", "all", "-o", tmp_path / "out"
    run("raw", "decrypt", *flags(name), *where, input=ciphertext)
    assert (tmp_path / "out").read_bytes() == plaintext


def test_a_long_pipe_is_not_held_in_memory():
    there, back = (" ".join(command("raw", it, *flags("pcbc"))) for it in ("encrypt", "decrypt"))
    line = f"set -o pipefail; test $(head -c 300M /dev/zero | {there} | {back} | wc -c) = 314572800"
    assert usage_of(["bash", "-c", line]).peak_bytes < 300 << 20


def test_a_spool_without_room_says_so(tmp_path):
    limited = [
        "sh",
        "-c",
        'ulimit -f 100; exec "$@"',
        "sh",
        *command("raw", "encrypt", *flags("pcbc")),
    ]
    done = subprocess.run(limited, input=bytes(20 << 20), capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"set TMPDIR" in done.stderr
    assert b"Traceback" not in done.stderr


def test_the_wrong_number_of_chains_is_suspected():
    ciphertext = run("raw", "encrypt", *flags("pcbc"), "--chains", 3, input=message(999)).stdout
    run("raw", "decrypt", *flags("pcbc"), "--chains", 3, input=ciphertext)
    assert "--chains" in fail("raw", "decrypt", *flags("pcbc"), "-o", "/dev/null", input=ciphertext)


def sweep(folder, modes, *more):
    line = "--size 2kB,9kB --chains 1,2 --repeats 2 --workers 2 --profile today"
    printed = invoke("sweep", "--mode", modes, *line.split(), *more, "--out", folder)
    return printed, Store(folder, EXPERIMENT).data()


def test_sweeps_of_a_mode_before_and_after_an_edit(tmp_path):
    shutil.copy(EXAMPLES / "pcbc.py", mine := tmp_path / "mine.py")
    printed, data = sweep(tmp_path / "a", f"cc,{mine},{EXAMPLES / 'ige.py'}", "--cipher", "aes,des")
    assert "ige encrypts in one chain" in printed
    assert re.search(
        "pcbc on 2 workers .* cc on 2 workers", (tmp_path / "a/report.html").read_text()
    )
    assert "does not decrypt" not in printed
    assert {(it.mode, it.processes) for it in data.samples.by_case()} == {
        *((mode, count) for mode in ("cc", "pcbc") for count in (1, 2)),
        ("ige", 1),
    }
    mine.write_text(
        mine.read_text().replace("iv + j", "iv + 2 * j").replace(".decrypt(", ".encrypt(")
    )
    printed, data = sweep(tmp_path / "b", str(mine), "--mode", f"cbc,{tmp_path}/./mine.py")
    assert "pcbc does not decrypt" in printed
    assert data.samples.by("mode").keys() == {"pcbc", "cbc"}
    mine.unlink()
    invoke("compare", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "both")
    assert "trace of pcbc" in (tmp_path / "both" / "report.html").read_text()


def simulate(modes, workers="1,4"):
    line = f"simulate --size 40MB --workers {workers} --profile paper --json"
    return json.loads(run(*line.split(), "--mode", modes).stdout)["runs"]


def test_a_simulation_shares_out_a_modes_chains():
    runs = simulate(f"{EXAMPLES / 'pcbc.py'},{EXAMPLES / 'cfb.py'}")
    used = [(it["mode"], it["workers_used"]) for it in runs]
    assert used == [("pcbc", 1), ("pcbc", 4), ("cfb", 1), ("cfb", 1)]


def test_each_mode_gets_a_plain_name_of_its_own(tmp_path):
    text = (EXAMPLES / "cfb.py").read_text()
    for file, name in ("a", "cbc"), ("b", "=1,$x$"), ("c", "=1,$x$"):
        (tmp_path / f"{file}.py").write_text(text.replace('"cfb"', repr(name)))
    modes = ",".join(["cbc", *(str(tmp_path / f"{file}.py") for file in "abcc")])
    names = [it["mode"] for it in simulate(modes, "1")]
    assert names == ["cbc", "cbc (a.py)", "1__x", "1__x_ (c.py)"]


def test_the_notebook_ends_in_a_plot(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin", prepend=":")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(EXAMPLES / "idea_to_plot.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [it for cell in notebook.cells for it in cell.get("outputs", [])]
    assert "image/png" in outputs[-1].data


def test_the_guide_runs(tmp_path):
    page = (EXAMPLES.parent / "docs" / "own-modes.md").read_text()
    (_, mode), *others = examples.blocks(page)
    (tmp_path / "my.py").write_text(mode)
    (tmp_path / "notes.txt").write_text("some notes")
    for language, code in others:
        examples.run_block(language, code, tmp_path)
    assert (tmp_path / "copy.txt").read_text() == "some notes"
    for line in examples.indented_commands(page):
        examples.check_parses(line)

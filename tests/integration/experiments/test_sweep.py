"""`experiment sweep`, on emulated workers, a cluster and threads."""

import csv
from dataclasses import replace

import pytest
from click.testing import CliRunner
from counterchain.common.errors import CounterchainError
from counterchain.common.modes.registry import MODES
from counterchain.experiments import cli
from counterchain.experiments.cli import running
from counterchain.experiments.lab import Basis, Case, Data, Sample, Samples, Timing
from counterchain.experiments.lab.recorder import OVERRAN
from counterchain.experiments.lab.store import Store
from counterchain.experiments.sweep import EXPERIMENT, tables
from counterchain.experiments.sweep.plan import TRACE, Plan
from support.experiments import invoke
from support.hosts import Hosts


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr(running, "redraw", lambda folder: None)


def sweep(folder, line, *more):
    invoke("sweep", *line.split(), *more, "--out", folder)
    return Store(folder, EXPERIMENT).data()


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    line = "sweep --mode CC,cbc --size 1kB,40kB --chains 2,4 --workers 4 --repeats 3 --out"
    return folder, invoke(*line.split(), folder), Store(folder, EXPERIMENT).data()


def test_a_sweep_saves_its_samples_and_says_what_won(paper):
    folder, printed, data = paper
    with open(folder / "sweep/samples.csv") as file:
        rows = list(csv.DictReader(file))
    assert ",".join(rows[0]) == (
        "series,cipher,mode,direction,processes,size_bytes,repeat,"
        "seconds,basis,backend,workers,compute,wire,waiting,flag"
    )
    assert len(rows) == 3 * 2 * 3
    assert data.run.conditions.profile.name == "paper" and data.samples.basis == (Basis.EMULATED,)
    assert "Profile paper: the textbook back end, on workers at 0.8%" in printed
    assert "cbc encrypts in one chain" in printed and "times as fast" in printed
    assert tables.sentences(data)[-1] in printed
    assert tables.sentences(data)[-1] in (folder / "report.html").read_text("utf-8")
    assert {"by-size", "by-processes", "parts"} == {it.stem for it in folder.glob("sweep/*.svg")}


def test_each_chain_gets_a_worker_of_its_own(paper):
    for processes, samples in paper[2].samples.by("processes").items():
        assert samples.median("workers").value == processes


@pytest.mark.usefixtures("undrawn")
def test_a_slow_worker_and_a_slow_link_show_in_the_samples(tmp_path):
    (profile := tmp_path / "mixed.toml").write_text(
        'backend = "textbook"\ncpu_share = [0.002, 0.02]\nlink = "10 Mbit/s"'
    )
    line = "--mode cc --size 8kB --chains 1 --workers 2 --repeats 3 --profile"
    slow = sweep(tmp_path, line, profile).samples
    profile.write_text('backend = "textbook"\ncpu_share = [0.02, 0.002]')
    fast = sweep(tmp_path, line, profile).samples
    assert min(slow.column("compute")) > 3 * min(fast.column("compute"))
    assert min(slow.column("wire")) > 2 * 8 * 8000 / 10e6


@pytest.mark.usefixtures("undrawn", "patient")
def test_a_cluster_is_not_slowed(tmp_path):
    with Hosts(tmp_path, 2, "--threads=1") as hosts:
        line = "--mode cc --size 1kB --chains 2 --repeats 1 --cluster"
        samples = sweep(tmp_path / "out", line, hosts.cluster_file).samples
    assert samples.basis == (Basis.MEASURED,) and "textbook" not in samples.by("backend")


@pytest.mark.usefixtures("undrawn")
def test_every_mode_runs_over_its_ciphers(tmp_path):
    line = f"--mode {','.join(MODES)} --cipher aes,des --size 1024 --repeats 1 --threads 2"
    found = {(it.case.mode, it.case.cipher) for it in sweep(tmp_path, line).samples}
    assert found == {(name, cipher) for name, mode in MODES.items() for cipher in mode.keys}


@pytest.mark.usefixtures("undrawn")
def test_a_seed_fixes_the_order(tmp_path):
    def order(seed):
        line = "--mode cc,ctr --size 1kB,2kB --repeats 2 --threads 1 --seed"
        return [(it.case, it.repeat) for it in sweep(tmp_path, line, seed).samples]

    assert order(0) == order(0) != order(1)


@pytest.mark.usefixtures("undrawn")
def test_an_interrupted_sweep_resumes(tmp_path, monkeypatch):
    def add_three(store, sample, add=Store.add):
        if len(store.data().samples) == 3:
            raise KeyboardInterrupt
        add(store, sample)

    line = "--mode cc --size 1kB --repeats 2 --threads 1"
    with monkeypatch.context() as patch:
        patch.setattr(Store, "add", add_three)
        assert CliRunner().invoke(cli.experiment, f"sweep {line} --out {tmp_path}").exit_code
    before = list(Store(tmp_path, EXPERIMENT).data().samples)
    after = list(sweep(tmp_path, line).samples)
    assert len(before) == 3 and after[:3] == before
    assert len({(it.case, it.repeat) for it in after}) == len(after) == 8


def made_up(data, gains, repeats=6, **timing):
    """CC on four workers is so many times as fast as CBC at each size, give or take 2%."""
    samples = (
        Sample(
            Case(mode=mode, processes=processes, size_bytes=size),
            repeat,
            Timing(seconds=seconds * (0.98 + 0.04 * (repeat % 2)), backend="any", **timing),
        )
        for size, gain in gains.items()
        for mode, processes, seconds in (("cbc", 1, 1.0), ("cc", 4, 1 / gain))
        for repeat in range(repeats)
    )
    return Data(data.run, Samples(samples), {})


def test_the_sentence_says_only_what_the_intervals_allow(paper):
    gains = {1000: 0.5, 2000: 1.001, 4000: 2, 8000: 3}
    assert tables.sentences(made_up(paper[2], gains)) == [
        "Over AES, cc on 4 workers beats cbc on 1 worker from 4 kB "
        "(cannot tell at 2 kB; not at 1 kB)."
    ]
    assert "cannot tell whether" in tables.headline(made_up(paper[2], gains, repeats=1))
    overrun = made_up(paper[2], gains, basis=Basis.EMULATED, flag=OVERRAN)
    assert "inconclusive" in tables.sentences(overrun)[0] and "inconclusive" in tables.headline(
        overrun
    )


def test_a_users_mode_is_compared_on_equal_terms_first(paper):
    run = paper[2].run
    options = run.conditions.options | {TRACE + "mine": "digest"}
    samples = list(made_up(paper[2], {1000: 2}).samples)
    samples += [it._replace(case=replace(it.case, mode="mine")) for it in samples[6:]]
    run = replace(run, conditions=replace(run.conditions, options=options))
    first = tables.sentences(Data(run, Samples(samples), {}))[0]
    assert "mine on 4 workers beats cc on 4 workers" in first


@pytest.mark.parametrize(("command", "shared"), [("sweep", False), ("run", True)])
def test_help_lists_no_option_that_is_refused(command, shared):
    text = invoke(command, "--help")
    assert ["--dask" in text, "--shared" in text, "--cluster" in text] == [False, shared, True]


def test_a_plan_says_what_it_leaves_out():
    plan = Plan((MODES["ccm"], MODES["cbc"]), ("des",), (1000,), (1, 8), 1)
    assert plan.cases == [Case(mode="cbc", cipher="des", size_bytes=1000)]
    assert "ccm does not run over des" in plan.notes[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--mode ccm --cipher des", "nothing is left to time"),
        ("--mode cc --repeats 100000", "400,000 samples"),
        ("--mode cc --profile absent", "no profile 'absent'"),
        ("--mode cc --dask tcp://127.0.0.1:1", "--dask does not allow"),
        ("--mode cc --cluster c.toml --shared /", "--shared would do nothing"),
    ],
)
def test_a_sweep_that_cannot_run_leaves_nothing(tmp_path, line, cause):
    with pytest.raises(CounterchainError, match=cause):
        sweep(tmp_path / "out", line, "--size=1kB")
    assert not list(tmp_path.iterdir())

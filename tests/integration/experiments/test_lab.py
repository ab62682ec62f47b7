"""The laboratory, driven by a toy experiment: sampling, resuming, lost workers and the report."""

import csv
import json
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import pytest
from counterchain.common.errors import CounterchainError
from counterchain.common.kernels import Kernel
from counterchain.common.tasks import Task
from counterchain.coordinator.runtime.config import ExecutorConfig
from counterchain.experiments.lab import (
    Basis,
    Case,
    Claim,
    Experiment,
    Finding,
    Observation,
    Option,
    Plot,
    Table,
    Timing,
    Trial,
    Verdict,
    calibration,
    campaign,
    speedup,
    statistics,
)
from counterchain.experiments.lab.instrument import LAGGED
from counterchain.experiments.lab.results import locked
from counterchain.experiments.lab.runner import shuffled
from counterchain.experiments.lab.store import Store
from counterchain.experiments.lab.worker_pool import WorkerPool
from counterchain.experiments.profiles import Profile, load_profile, parse_rate
from counterchain.experiments.report import plots
from counterchain.experiments.report.page import write_report
from support.hosts import Hosts

TODAY = load_profile("today")
SLOWED = Profile("slowed", "textbook", 0.02, 0.02, 10**9)
HOSTILE = "<script>alert(1)</script>"


@dataclass(frozen=True, kw_only=True)
class Sized(Case):
    mode: str = "toy"
    warm: bool = False


@dataclass(frozen=True)
class Picture:
    pixels: bytes
    rows: list[tuple[int, float]]
    note: str | None


PICTURE = Observation("picture", Picture, lambda _: Picture(b"\0\xff", [(1, 0.5)], HOSTILE))


def toy(name="toy", before=lambda: None, **parts):
    """Two cases of five repeats, whose time is their size."""

    def measure(size):
        before()
        return Timing(seconds=float(size), backend="none", readings={"heat": 2.0 * size})

    def trials(_):
        for size in (1, 2):
            yield Trial(Sized(size_bytes=size), 5, partial(measure, size), warm_up=False)

    parts = {"trials": trials, "case": Sized, "readings": ("heat",), **parts}
    return Experiment(name=name, title=name, summary="", **parts)


def run(folder, *experiments, config=None, profile=TODAY, quick=True, settings=None):
    with locked(folder):
        config = config or ExecutorConfig(threads=1)
        return campaign.run_experiments(experiments, folder, config, profile, quick, settings or {})


def stop_after(count):
    calls = iter(range(count))

    def before():
        if next(calls, None) is None:
            raise KeyboardInterrupt

    return before


def repetitions(folder, experiment):
    return [(s.case.size_bytes, s.repeat) for s in Store(folder, experiment).data().samples]


ALL_REPETITIONS = [(size, repeat) for size in (1, 2) for repeat in range(5)]


def test_samples_and_observations_come_back_typed(tmp_path):
    experiment = toy(observations=[PICTURE])
    assert run(tmp_path, experiment)
    data = Store(tmp_path, experiment).data()
    assert data.observed(PICTURE) == Picture(b"\0\xff", [(1, 0.5)], HOSTILE)
    assert set(data.samples.by_case()) == {Sized(size_bytes=1), Sized(size_bytes=2)}
    assert data.samples.where(size_bytes=2, warm=False).column("heat") == [4.0] * 5
    with (tmp_path / "toy/samples.csv").open() as file:
        columns = set(next(csv.reader(file)))
    assert columns >= {"cipher", "mode", "direction", "processes", "size_bytes", "repeat"}
    assert columns >= {"seconds", "basis", "warm", "heat"}


def test_the_order_follows_the_seed_and_spreads_each_trial():
    trials = [Trial(Sized(size_bytes=n), repeats, None) for n, repeats in enumerate((20, 20, 2))]
    order = shuffled(trials, 1)
    assert order == shuffled(trials, 1) != shuffled(trials, 2)
    first, second = (at for at, (trial, _) in enumerate(order) if trial.repeats == 2)
    assert first < len(order) / 2 <= second


def test_an_interrupted_command_resumes_and_keeps_what_it_had_finished(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, toy("first"), toy("second", stop_after(4)))
    saved = repetitions(tmp_path, toy("second"))
    with (tmp_path / "second/samples.csv").open("a") as file:
        file.write("main,aes,toy,encry")

    assert run(tmp_path, toy("first", stop_after(0)), toy("second", stop_after(6)))
    assert len(saved) == 4
    assert repetitions(tmp_path, toy("second"))[:4] == saved
    assert sorted(repetitions(tmp_path, toy("second"))) == ALL_REPETITIONS
    assert not (tmp_path / "earlier").exists()


@pytest.mark.parametrize(
    "change", [{"profile": SLOWED}, {"quick": False}, {"settings": {"x": "b"}}]
)
def test_other_conditions_archive_a_run_where_it_can_still_resume(tmp_path, change):
    experiment = partial(toy, options=[Option("x", "", ("a", "b"))])
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, experiment(before=stop_after(3)))
    assert run(tmp_path, experiment(), **change)
    assert sorted(repetitions(tmp_path, toy())) == ALL_REPETITIONS
    (earlier,) = (tmp_path / "earlier").iterdir()
    assert run(earlier, experiment(before=stop_after(7)))
    assert sorted(repetitions(earlier, toy())) == ALL_REPETITIONS


def test_repeating_a_finished_run_measures_afresh_and_deletes_nothing(tmp_path):
    for _ in range(3):
        assert run(tmp_path, toy())
    folders = [tmp_path, *(tmp_path / "earlier").iterdir()]
    assert [sorted(repetitions(folder, toy())) for folder in folders] == [ALL_REPETITIONS] * 3


def test_two_runs_cannot_share_a_folder(tmp_path):
    with locked(tmp_path), pytest.raises(CounterchainError, match="another run is writing"):
        run(tmp_path, toy())


def test_samples_of_unknown_origin_are_left_alone(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/samples.csv").write_text("mine")
    with pytest.raises(CounterchainError, match="holds samples"):
        run(tmp_path, toy())
    assert (tmp_path / "toy/samples.csv").read_text() == "mine"


def test_a_finished_run_that_lost_its_samples_has_no_report(tmp_path):
    run(tmp_path, toy())
    (tmp_path / "toy/samples.csv").unlink()
    with pytest.raises(CounterchainError, match=r"cannot read .*samples\.csv"):
        write_report(tmp_path, [toy()])


@pytest.mark.parametrize(("name", "text"), [("samples.csv", ""), ("picture.json", "{}")])
def test_an_emptied_file_decides_nothing(tmp_path, name, text):
    experiment = toy(observations=[PICTURE])
    run(tmp_path, experiment)
    (tmp_path / "toy" / name).write_text(text)
    with pytest.raises(CounterchainError, match=f"{name}: it is empty"):
        write_report(tmp_path, [experiment])


def test_a_newer_format_is_refused(tmp_path):
    run(tmp_path, toy())
    (tmp_path / "toy/run.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(CounterchainError, match=r"has format 2.*upgrade"):
        write_report(tmp_path, [toy()])


def test_samples_survive_a_spreadsheet_and_damage_is_located(tmp_path):
    run(tmp_path, toy())
    path = tmp_path / "toy/samples.csv"
    text = path.read_text()
    path.write_text(text.strip().replace("False", "FALSE"), "utf-8-sig", newline="\r\n")
    assert sorted(repetitions(tmp_path, toy())) == ALL_REPETITIONS
    path.write_text(text + "main,aes,toy,encrypt,1,many\n")
    with pytest.raises(CounterchainError, match=r"line 12 of .*samples\.csv"):
        repetitions(tmp_path, toy())


def test_the_report_judges_draws_and_escapes(tmp_path):
    def gain(data, size=2):
        return speedup(data.samples.where(size_bytes=size), data.samples.where(size_bytes=1)).value

    def plot(data):
        figure, (axes,) = plots.panels(1)
        plots.curve(axes, data.samples.medians("size_bytes"), "toy")
        return Plot("curve", "A curve", "", data.samples.basis, figure)

    judges = [
        lambda data: Finding.of(gain(data) == 2, ""),
        lambda data: Finding.of(gain(data) == 3, ""),
        lambda data: Finding.of(gain(data, size=3) == 3, ""),
    ]
    experiment = toy(
        observations=[PICTURE],
        claims=[Claim("", "", "", "", judge) for judge in judges],
        exhibits=[
            plot,
            lambda data: Table("", "", (), ["a", "b"], [["c", data.observed(PICTURE).note]]),
            lambda data: data.samples.where(mode="absent"),
        ],
    )
    run(tmp_path, experiment)
    page, (section,) = write_report(tmp_path, [experiment])
    html = page.read_text()
    assert [finding.verdict for _, finding in section.claims] == list(Verdict)
    assert "&lt;script&gt;" in html and HOSTILE not in html
    assert "left out: no samples have mode absent" in html
    assert (tmp_path / "toy/curve.pdf").read_bytes().startswith(b"%PDF")
    assert write_report(tmp_path, [experiment])[0].read_text() == html


def test_intervals_cover_the_truth_and_outliers_are_counted():
    values = [1 + n / 1000 for n in range(-20, 21)]
    for estimate in statistics.median(values), statistics.mean(values):
        assert 0.99 < estimate.low < 1 < estimate.high < 1.01
    doubled = statistics.ratio([2 * value for value in values], values)
    assert doubled.low < doubled.value == 2 < doubled.high
    assert f"{doubled.map(lambda x: 1 / x):.2f}" == "0.50 (0.50–0.50)"
    assert (statistics.outliers(values), statistics.outliers([*values, 1.5, 9])) == (0, 2)


@pytest.mark.parametrize(("power", "ratio"), [(1, 8), (2, 64)])
def test_calibration_tolerates_a_host_whose_speed_varies(monkeypatch, power, ratio):
    """The host changes speed, and interrupts some runs. Quadratic work must not come out linear."""
    calls = iter(range(10**6))

    def execute(task):
        call = next(calls)
        slowness = (1.7 if call // 23 % 2 else 1) * (3 if call % 11 == 0 else 1)
        return replace(Timing(seconds=1, backend=""), compute=slowness * task.size**power)

    monkeypatch.setattr(calibration, "execute", execute)
    kernel, data = Kernel("ctr", "aes", bytes(16)), lambda size: memoryview(bytes(size))
    small, middle, large, late = (Task(kernel, b"", (data(size),)) for size in (16, 64, 128, 256))
    known = calibration.Calibration({})
    assert [known.seconds_for(task) for task in (small, middle, large)] == [None] * 3
    known.measure(data, budget=inf)
    assert known.seconds_for(small) == pytest.approx(16**power)
    assert known.seconds_for(large) / known.seconds_for(small) == pytest.approx(ratio)
    assert known.seconds_for(late) is None
    known.measure(data, budget=inf)
    assert known.seconds_for(late) == pytest.approx(256**power)


def on_workers(counts, measure=lambda lab, case, count: lab.time_raw(case, workers=count)):
    def trials(lab):
        for count in counts:
            case = Case(mode="cc", processes=count, size_bytes=48_000)
            yield Trial(case, 4, partial(measure, lab, case, count), count)

    return Experiment(name="toy", title="", summary="", trials=trials)


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    monkeypatch.setattr(campaign, "measure_links", lambda _: None)
    with Hosts(tmp_path / "cluster", 3) as hosts:
        yield hosts


def test_slowed_workers_take_one_task_each_and_hold_it(tmp_path, hosts):
    timings = {}

    def measure(lab, case, count):
        timings["ccm"] = lab.time_raw(replace(case, mode="ccm"), workers=1)
        timings["full speed"] = lab.time_raw(
            replace(case, size_bytes=10**6), workers=1, cpu_share=1
        )
        timings["cc"] = lab.time_raw(case, workers=count)
        return timings["cc"]

    config = ExecutorConfig(cluster=hosts.cluster_file)
    assert run(tmp_path, on_workers([3, 4], measure), config=config, profile=SLOWED)
    calibrated = json.loads((tmp_path / "toy/calibration.json").read_text())
    assert sorted(span.worker for span in timings["cc"].spans) == [0, 1, 2]
    assert (
        min(span.busy for span in timings["cc"].spans)
        >= min(calibrated.values()) / SLOWED.cpu_share
    )
    assert (timings["cc"].basis, timings["cc"].backend) == (Basis.EMULATED, "textbook")
    assert (timings["full speed"].basis, timings["full speed"].flag) == (Basis.MEASURED, "")
    first, second = timings["ccm"].spans
    assert first.received <= second.sent
    assert "left out 1 cases" in Store(tmp_path, on_workers([])).data().run.events[0]


def test_a_host_that_cannot_keep_up_is_flagged(tmp_path, hosts, monkeypatch):
    monkeypatch.setattr(calibration.Calibration, "seconds_for", lambda *_: 1e-9)
    slow = Case(cipher="des", mode="cbc", size_bytes=10**6)
    experiment = on_workers([1], lambda lab, *_: lab.time_raw(slow, workers=1))
    run(tmp_path, experiment, config=ExecutorConfig(cluster=hosts.cluster_file), profile=SLOWED)
    page, _ = write_report(tmp_path, [experiment])
    assert f"4 of 4 samples are flagged, and still counted: {LAGGED}" in page.read_text()


@pytest.mark.parametrize("returns", [True, False])
def test_a_killed_worker_costs_no_sample_and_corrupts_none(tmp_path, hosts, monkeypatch, returns):
    monkeypatch.setattr(
        campaign, "WorkerPool", partial(WorkerPool, wait_seconds=30 if returns else 0.2)
    )
    monkeypatch.setattr(WorkerPool, "wait_for_all", lambda pool, _: pool.cluster.wait_for(3, 30))
    config, to_kill = ExecutorConfig(cluster=hosts.cluster_file), [None, 0]

    def measure(lab, case, count):
        if count == 3 and not lab.warming_up and to_kill and (index := to_kill.pop(0)) is not None:
            hosts.kill(index)
        try:
            return lab.time_raw(case, workers=count)
        finally:
            if returns and 0 not in hosts.processes:  # Any sooner, and it might not be missed.
                hosts.start(0)

    experiment = on_workers([2, 3], measure)
    assert run(tmp_path, experiment, config=config) is returns
    data = Store(tmp_path, experiment).data()
    assert "that sample will be taken again" in data.run.events[0]
    if not returns:
        assert {n: len(group) for n, group in data.samples.by("processes").items()} == {2: 4, 3: 1}
        assert "This run is unfinished" in write_report(tmp_path, [experiment])[0].read_text()
        hosts.start(0)
        assert run(tmp_path, experiment, config=config)
    samples = Store(tmp_path, experiment).data().samples
    taken = sorted((s.case.processes, s.timing.workers, s.repeat) for s in samples)
    assert taken == [(count, count, repeat) for count in (2, 3) for repeat in range(4)]


def test_wrong_bytes_stop_the_run(tmp_path, monkeypatch):
    real_run = Kernel.run

    def faulty(kernel, *arguments):
        key = bytes(16) if kernel.backend == "textbook" else kernel.key
        return real_run(kernel._replace(key=key), *arguments)

    monkeypatch.setattr(Kernel, "run", faulty)
    experiment = on_workers([0], lambda lab, case, _: lab.time_raw(replace(case, processes=1)))
    with pytest.raises(CounterchainError, match="textbook gave wrong bytes"):
        run(tmp_path, experiment, profile=SLOWED)


def test_a_profile_is_read_as_people_save_it(tmp_path):
    text = 'backend = "Textbook"\n\ncpu_share = 0.5\nlink = "100 Mb/s"'
    (tmp_path / "mine.toml").write_text(text, "utf-8-sig", newline="\r\n")
    assert load_profile(str(tmp_path / "mine.toml")) == Profile("mine", "textbook", 0.5, 0.5, 10**8)
    assert parse_rate("2.5Gbit") == 2_500_000_000


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.5", "50", "50 is outside"),
        ("0.5", '"5%"', "is a number"),
        ("1gbit", "100MB/s", "not a link rate"),
        ("textbook", "abacus", "abacus"),
        ("textbook", "masked", "DES has no back end"),
        ("link", "lnk", "unknown setting, lnk"),
        ("link", "#", "lacks link"),
        ("=", ":", "line 1"),
    ],
)
def test_a_bad_profile_names_its_fault(tmp_path, old, new, cause):
    text = 'backend = "textbook"\ncpu_share = 0.5\nlink = "1gbit"\n'
    (tmp_path / "mine.toml").write_text(text.replace(old, new))
    with pytest.raises(CounterchainError, match=cause):
        load_profile(str(tmp_path / "mine.toml"))

"""Sampling and resuming."""

import csv
import os
import signal
from dataclasses import replace
from functools import partial
from itertools import count
from types import SimpleNamespace

import pytest
from counterchain.common.errors import CounterchainError
from counterchain.common.kernels import Kernel
from counterchain.common.platform import running_clock
from counterchain.experiments.lab import (
    Option,
    Trial,
)
from counterchain.experiments.lab.results import locked
from counterchain.experiments.lab.runner import shuffled
from counterchain.experiments.lab.store import Store
from support.toy import (
    ALL_REPETITIONS,
    HOSTILE,
    PICTURE,
    SLOWED,
    Picture,
    Sized,
    on_workers,
    repetitions,
    run,
    stop_after,
    toy,
)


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


def test_an_archived_run_takes_its_report_along(tmp_path):
    assert run(tmp_path, toy())
    (tmp_path / "report.html").write_text("the first run's")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, toy(before=stop_after(3)))
    (page,) = tmp_path.rglob("report.html")
    assert page.parents[1].name == "earlier" and page.read_text() == "the first run's"


@pytest.mark.parametrize("kind", ["stopped", "asleep"])
def test_a_sample_taken_across_a_suspend_is_dropped_and_taken_again(tmp_path, monkeypatch, kind):
    calls, clock = count(), SimpleNamespace(now=0, time=lambda: clock.now)
    monkeypatch.setattr(running_clock, "time", clock)

    def suspend_once():
        if next(calls) != 3:
            return
        if kind == "stopped":
            os.kill(os.getpid(), signal.SIGCONT)
        else:
            clock.now += 60

    assert run(tmp_path, toy(before=suspend_once))
    assert next(calls) == len(ALL_REPETITIONS) + 1
    assert sorted(repetitions(tmp_path, toy())) == ALL_REPETITIONS
    (event,) = Store(tmp_path, toy()).data().run.events
    assert "suspended" in event


def test_two_runs_cannot_share_a_folder(tmp_path):
    with locked(tmp_path), pytest.raises(CounterchainError, match="another run is writing"):
        run(tmp_path, toy())


def test_samples_of_unknown_origin_are_left_alone(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/samples.csv").write_text("mine")
    with pytest.raises(CounterchainError, match="holds samples"):
        run(tmp_path, toy())
    assert (tmp_path / "toy/samples.csv").read_text() == "mine"


def test_wrong_bytes_stop_the_run(tmp_path, monkeypatch):
    real_run = Kernel.run

    def faulty(kernel, *arguments):
        key = bytes(16) if kernel.backend == "textbook" else kernel.key
        return real_run(kernel._replace(key=key), *arguments)

    monkeypatch.setattr(Kernel, "run", faulty)
    experiment = on_workers([0], lambda lab, case, _: lab.time_raw(replace(case, processes=1)))
    with pytest.raises(CounterchainError, match="textbook gave wrong bytes"):
        run(tmp_path, experiment, profile=SLOWED)

"""Saved results that were edited, cut or damaged."""

import json

import pytest
from counterchain.common.errors import CounterchainError
from counterchain.experiments.report.page import write_report
from support.toy import (
    ALL_REPETITIONS,
    PICTURE,
    repetitions,
    run,
    toy,
)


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
    (tmp_path / "toy/run.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(CounterchainError, match=r"has format 3.*upgrade"):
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

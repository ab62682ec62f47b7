"""Saved results that were edited, cut or damaged."""

import csv
import io
import json
import shutil

import pytest
from counterchain.common.errors import CounterchainError
from counterchain.experiments.cli import running
from counterchain.experiments.lab import Table, campaign
from counterchain.experiments.report.page import write_report
from support.toy import ALL_REPETITIONS, PICTURE, THREAD, TODAY, repetitions, run, stop_after, toy

TOY = toy(observations=[PICTURE])


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    run(folder := tmp_path_factory.mktemp("whole"), TOY)
    return folder


@pytest.fixture
def results(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "results")


def with_cell(column, value):
    """Changes line 3."""

    def change(data):
        header, *rows = csv.reader(io.StringIO(data.decode()))
        rows[1][header.index(column)] = value
        return "".join(",".join(row) + "\n" for row in (header, *rows)).encode()

    return change


BAD_CELLS = [
    *(("seconds", value) for value in ("nan", "inf", "-1", "0", "1e300", "", "fast")),
    *((column, "-1") for column in ("compute", "wire", "waiting", "workers", "size_bytes")),
    *(("compute", "NaN"), ("heat", "nan"), ("processes", "0"), ("repeat", "1.5")),
    *(("basis", "guessed"), ("warm", "maybe")),
]
DAMAGE = {
    **{
        f"line 3 .*: {name} cannot be '{value}'": with_cell(name, value)
        for name, value in BAD_CELLS
    },
    "line 3 .*: mode cannot be": with_cell("mode", "to\0y"),
    "line 3 .*: it has 18 of 17 columns": with_cell("seconds", "1,5"),
    "line 1 .*: it lacks the column seconds": lambda data: data.replace(b"seconds,", b""),
    "line 1 .*: it has the column wire twice": lambda data: data.replace(b"heat", b"heat,wire"),
    "line 1 .*: it should name the columns": lambda data: data.partition(b"\n")[2],
    "line 1 .*with commas between": lambda data: data.replace(b",", b";"),
    "line 4 .*same case and repeat": lambda data: b"".join(
        data.splitlines(True)[n] for n in (0, 1, 2, 2)
    ),
    "unexpected end of data": with_cell("flag", '"open'),
    "not text in UTF-8": lambda data: bytes(range(256)),
}
CUTS = {
    "line 11 .*: it has 1[0-6] of 17 columns": lambda data: data[:-9],
    "cut short: it has 9 samples, and the run took 10": lambda data: data[: data.rindex(b"main")],
    "cut short: it has 0 samples": lambda data: data[: data.index(b"main")],
    "it is empty": lambda data: b"",
}


def change(path, how):
    path.write_bytes(how(path.read_bytes()))


@pytest.mark.parametrize("cause", DAMAGE | CUTS)
def test_damaged_samples_are_named_and_nothing_is_drawn(results, cause):
    change(results / "toy/samples.csv", (DAMAGE | CUTS)[cause])
    before = set(results.rglob("*"))
    with pytest.raises(CounterchainError, match=cause) as refusal:
        write_report(results, [TOY])
    assert "samples.csv" in refusal.value.message and "restore" in refusal.value.hint
    assert set(results.rglob("*")) == before


def unfinish(results):
    path = results / "toy/run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"finished": False, "samples": None}))


@pytest.mark.parametrize("cause", list(DAMAGE)[-9:])
def test_a_run_does_not_resume_from_damaged_samples_or_touch_them(results, cause):
    unfinish(results)
    change(path := results / "toy/samples.csv", DAMAGE[cause])
    damaged = path.read_bytes()
    with pytest.raises(CounterchainError, match=cause):
        run(results, TOY)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("cause", CUTS)
def test_an_unfinished_run_takes_again_what_was_cut_off(results, cause):
    unfinish(results)
    change(results / "toy/samples.csv", CUTS[cause])
    assert run(results, TOY)
    assert sorted(repetitions(results, TOY)) == ALL_REPETITIONS


def test_a_finished_run_that_lost_its_samples_has_no_report(results):
    (results / "toy/samples.csv").unlink()
    with pytest.raises(CounterchainError, match=r"cannot read .*samples\.csv"):
        write_report(results, [TOY])


@pytest.mark.parametrize("name", ["run.json", "picture.json"])
@pytest.mark.parametrize(
    ("cause", "how"),
    [
        ("it is empty", lambda _: b"{}"),
        ("it is cut short", lambda _: b""),
        ("it is cut short", lambda data: data[: len(data) // 2]),
        ("it is not text", lambda data: b"\xff" + data),
        (
            "it lacks '(seed|rows)'",
            lambda data: data.replace(b'"seed', b'"').replace(b'"rows', b'"'),
        ),
        (".", lambda _: b"7"),
        (".", lambda _: b"[" * 100_000),
    ],
)
def test_a_damaged_record_is_named(results, name, cause, how):
    change(results / "toy" / name, how)
    with pytest.raises(CounterchainError, match=f"cannot understand .*{name}: {cause}"):
        write_report(results, [TOY])


def test_a_value_that_only_its_experiment_finds_impossible_is_refused(results):
    def rates(data):
        return Table("", "", (), [""], [[str(1 / size)] for size in data.samples.by("size_bytes")])

    change(results / "toy/samples.csv", with_cell("size_bytes", "0"))
    with pytest.raises(CounterchainError, match="a value that no run gives"):
        write_report(results, [toy(exhibits=[rates])])


def test_a_newer_format_is_refused(results):
    (results / "toy/run.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(CounterchainError, match=r"has format 3.*upgrade"):
        write_report(results, [TOY])


def test_samples_survive_a_spreadsheet(whole, results):
    path = results / "toy/samples.csv"
    rows = csv.reader(io.StringIO(path.read_text().replace("False", "FALSE")))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        sheet = csv.writer(file, quoting=csv.QUOTE_ALL)
        sheet.writerows([*([*row[::-1], "my note"] for row in rows), [""] * 18])
    change(path, bytes.strip)
    before, after = (campaign.Store(folder, TOY).data().samples for folder in (whole, results))
    assert list(after) == list(before)


def test_a_run_stopped_while_it_draws_resumes_without_measuring(tmp_path, monkeypatch):
    def command(experiment):
        monkeypatch.setattr(running, "REPORTED", [experiment])
        running.measure_and_report(
            tmp_path,
            lambda: campaign.run_experiments([experiment], tmp_path, THREAD, TODAY, True, {}),
        )

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt, match="the samples so far are saved"):
            command(toy(exhibits=[lambda _: stop_after(0)()]))
    command(toy(before=lambda: pytest.fail("it measured again")))
    assert (tmp_path / "report.html").exists() and not (tmp_path / "earlier").exists()
    command(toy())
    assert (tmp_path / "earlier").exists()

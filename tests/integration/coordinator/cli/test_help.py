"""The list of commands, and the man page that is made from their help."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from counterchain.coordinator.cli import main, man
from counterchain.worker.cli import main as worker
from support.commands import run

DOCS = Path(__file__).parents[4] / "docs"


@pytest.fixture(scope="module")
def contexts():
    return [*man.contexts_of(main), *man.contexts_of(worker)]


@pytest.fixture(scope="module")
def page():
    return run("man").stdout


def as_text(roff):
    """What groff makes of it, on lines too long to wrap. It must find nothing to warn of."""
    groff = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=1000n"]
    done = subprocess.run(groff, input=roff, capture_output=True, check=True)
    assert done.stderr == b""
    return done.stdout.decode()


def words(text):
    return " ".join(text.replace("`", "").replace("\b", "").split())


def test_each_command_is_listed_once_with_its_first_sentence(contexts):
    listed = re.findall(r"^  ([a-z]+)  +(.*)", run("--help").stdout.decode(), re.MULTILINE)
    commands = [it for it in contexts if it.parent and not it.parent.parent]
    assert listed == [(it.info_name, it.command.get_short_help_str(200)) for it in commands]
    assert b"From other packages" not in run("--help").stdout


def test_no_group_cuts_a_summary_short(contexts):
    cut = [re.findall(r"^  \w.*[a-z,]\.\.\.$", it.get_help(), re.MULTILINE) for it in contexts]
    assert [line for lines in cut for line in lines] == []


def test_every_command_shows_an_example(contexts):
    leaves = [it.command for it in contexts if not isinstance(it.command, click.Group)]
    assert len(leaves) > 20
    assert [it.name for it in leaves if "  counterchain" not in f"{it.help}{it.epilog}"] == []


def test_the_list_loads_no_command():
    program = (
        "import sys; from counterchain.coordinator.cli import main;"
        "main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "click" in loaded
    assert not loaded & {"zmq", "counterchain.experiments", "counterchain.coordinator.cli.files"}


def test_another_packages_command_is_listed_whole(tmp_path):
    summary = "Say hello " + "again and " * 9 + "again."
    (tmp_path / "extra.py").write_text(f"import click\nit = click.Command('it', help={summary!r})")
    (metadata := tmp_path / "extra-1.dist-info").mkdir()
    (metadata / "entry_points.txt").write_text("[counterchain.commands]\nhello = extra:it")
    said = run("--help", env=os.environ | {"PYTHONPATH": str(tmp_path)}).stdout.decode()
    assert f"From other packages: hello {summary}" in words(said)


def test_the_page_holds_all_the_help(contexts, page):
    text = words(as_text(page))
    for context in contexts[1:]:
        options = [it.help for it in context.command.params if getattr(it, "hidden", 1) is False]
        for each in context.command_path, context.command.help, *options:
            assert words(each) in text


def test_roff_takes_nothing_for_its_own_syntax():
    awkward = ".so a" + " .so" * 30 + "\n\n'br \\fB \\\n\n\b\n.x \"a\" ~/^ --b s3://…\n'y"
    command = click.Command("odd", help=awkward)
    text = as_text("\n".join(man.page(worker, command)).encode() + b"\n")
    assert words(awkward) in words(text)


def test_the_page_and_the_manual_agree_on_statuses_and_variables():
    table = (DOCS / "commands.md").read_text().partition("| status |")[2].partition("\n\n")[0]
    assert re.findall(r"^\| (\d.*?) \|", table, re.MULTILINE) == list(man.STATUSES)
    manual = "".join(path.read_text() for path in DOCS.glob("*.md"))
    ours = {name for name in man.VARIABLES if name.startswith("COUNTERCHAIN_")}
    assert set(re.findall(r"\bCOUNTERCHAIN_\w+", manual)) == ours

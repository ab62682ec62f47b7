"""The manual's examples work, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from counterchain.coordinator.cli import main
from support.commands import SCRIPTS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page, folder):
    """Run a page's `sh` and `python` blocks in order, and return how many there were."""
    interpreters = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    for language, code in blocks:
        subprocess.run([*interpreters[language], code], cwd=folder, env=environment, check=True)
    return len(blocks)


def test_the_readme_examples_run(tmp_path):
    (tmp_path / "notes.txt").write_text("some notes")
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "cat.jpg").write_text("a cat")
    assert run_examples("README.md", tmp_path) == 2
    assert (tmp_path / "copy.txt").read_text() == "some notes"
    assert (tmp_path / "again.txt").read_text() == "some notes"
    assert (tmp_path / "restored" / "photos" / "cat.jpg").read_text() == "a cat"


def test_the_api_example_runs(tmp_path):
    assert run_examples("docs/python.md", tmp_path) == 1
    assert (tmp_path / "copy.txt").read_text() == "quarterly figures"


def test_the_readme_commands_that_need_a_lab_parse():
    """tests/system runs their like on SSH hosts and in containers."""
    lines = re.findall(r"^    counterchain (.*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert lines
    for line in lines:
        command, arguments = main, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), arguments.pop(0))
        _, left_over, _ = command.make_parser(click.Context(command)).parse_args(arguments)
        assert left_over == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)

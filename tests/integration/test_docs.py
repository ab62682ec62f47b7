"""The manual's examples work, and its links lead somewhere."""

import re
import textwrap
from pathlib import Path

import pytest
from support import examples

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readme_examples_run(tmp_path):
    examples.check_readme_examples(README.read_text(), tmp_path)


def recipe(heading):
    """The indented blocks of one section of the README."""
    section = README.read_text().split(f"\n## {heading}")[1].partition("\n## ")[0]
    return [textwrap.dedent(it) for it in re.findall(r"(?m)(?:^    .*\n+)+", section)]


def test_the_readmes_folder_comes_back(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "cat.jpg").write_text("a cat")
    [commands] = recipe("Encrypt a folder")
    examples.run_block("sh", commands, tmp_path)
    assert (tmp_path / "photos.again" / "cat.jpg").read_text() == "a cat"


def test_the_readmes_mode_passes_its_test(tmp_path, capfd):
    mode, commands = recipe("Invent a mode")
    (tmp_path / "my.py").write_text(mode)
    examples.run_block("sh", commands.splitlines()[0], tmp_path)
    assert "mine passes" in capfd.readouterr().out


def test_the_api_example_runs(tmp_path):
    examples.check_api_example((ROOT / "docs" / "python.md").read_text(), tmp_path)


def test_the_recipients_example_runs(tmp_path, capfd):
    assert examples.run_examples((ROOT / "docs" / "keys.md").read_text(), tmp_path) == 1
    assert capfd.readouterr().out == "hello\n"


def test_the_readme_commands_that_need_a_lab_parse():
    """tests/system runs their like on SSH hosts and in containers."""
    lines = examples.indented_commands(README.read_text())
    assert lines
    for line in lines:
        examples.check_parses(line)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)

"""The examples in a page of the manual, tried on the installed commands."""

import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import entry_points

import click

from .commands import SCRIPTS


def blocks(page):
    """The language and the code of each `sh` and `python` block in a page's text."""
    return re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL)


def run_block(language, code, folder):
    interpreters = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([*interpreters[language], code], cwd=folder, env=environment, check=True)


def run_examples(page, folder):
    """Run a page's blocks in order, and return how many there were."""
    for language, code in (found := blocks(page)):
        run_block(language, code, folder)
    return len(found)


def check_readme_examples(page, folder):
    (folder / "notes.txt").write_text("some notes")
    (folder / "photos").mkdir()
    (folder / "photos" / "cat.jpg").write_text("a cat")
    assert run_examples(page, folder) == 2
    assert (folder / "copy.txt").read_text() == "some notes"
    assert (folder / "again.txt").read_text() == "some notes"
    assert (folder / "restored" / "photos" / "cat.jpg").read_text() == "a cat"


def check_api_example(page, folder):
    assert run_examples(page, folder) == 1
    assert (folder / "copy.txt").read_text() == "quarterly figures"


def indented_commands(page):
    """Each indented command, on one line, less any comment or redirection."""
    lines = re.findall(r"^    (counterchain(?:-worker)? (?:.*\\\n)*.*)", page, re.MULTILINE)
    return [re.split(r" [#>] ", line.replace("\\\n", ""))[0] for line in lines]


def check_parses(line):
    """Its command and flags exist, and take what they are given. Nothing runs."""
    program, *arguments = shlex.split(line)
    command = entry_points(group="console_scripts")[program].load()
    while isinstance(command, click.Group):
        command = command.get_command(click.Context(command), arguments.pop(0))
    assert command, line
    _, left_over, _ = command.make_parser(click.Context(command)).parse_args(arguments)
    assert left_over == [], line

"""What a shell is offered at Tab."""

import os
import re
import subprocess
from pathlib import Path

import click
import pytest
from click.shell_completion import ShellComplete
from counterchain.coordinator.cli import main, man
from counterchain.worker.cli import main as worker
from support.commands import SCRIPTS


def offered(line):
    """Names, or the kind of path for the shell to look for."""
    *arguments, typed = line.split(" ")
    found = ShellComplete(main, {}, "counterchain", "").get_completions(arguments, typed)
    return [it.value if it.type == "plain" else f"<{it.type}>" for it in found]


@pytest.mark.parametrize(
    "line, expected",
    [
        ("e", "encrypt experiment"),
        ("--v", "--version"),
        ("cluster st", "start status stop"),
        ("encrypt --rec", "--recipient --recipients-file --recursive"),
        ("encrypt --check s", "sample"),
        ("encrypt -k a -k ", "<file>"),
        ("disk read -k a ", "<file>"),
        ("cluster status --cluster missing --j", "--json"),
        ("raw encrypt --mode cc", "cc ccm"),
        ("raw encrypt --mode my", "<file>"),
        ("raw encrypt --cipher d", "des"),
        ("raw encrypt --backend p", "portable"),
        ("mode test x", "xex-ofb xe-ofb"),
        ("experiment run counter-chain s", "sector-cbc scaling"),
        ("experiment sweep --mode cc,cb", "cc,cbc"),
        ("simulate --cipher d", "des"),
        ("simulate --profile t", "today"),
        ("bench m", "multibuffer modes memory"),
    ],
)
def test_what_is_offered(line, expected):
    assert offered(line) == expected.split()


def test_whatever_takes_a_path_offers_paths():
    paths = r"\b(FILE|DIR|KEY|IDENTITY|IN|OUT|PLAINTEXT|PAGE|MODE)\b"
    found = {
        (context.command_path, it.name): [each.type for each in it.shell_complete(context, "./")]
        for context in [*man.contexts_of(main), *man.contexts_of(worker)]
        for it in context.command.params
        if re.search(paths, it.metavar or "") or isinstance(it.type, click.Path)
    }
    assert len(found) > 50
    assert [name for name, kinds in found.items() if kinds not in (["file"], ["dir"])] == []


@pytest.mark.parametrize("command", ["raw encrypt --mode", "mode test", "simulate --mode"])
def test_a_modes_file_is_not_run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my.py").write_text("open('ran', 'w').close()")
    assert offered(f"{command} my.py --hel") == ["--help"]
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "program, typed, expected",
    [("counterchain", "key", "keygen"), ("counterchain-worker", "--l", "--listen")],
)
def test_bash_completes_with_the_manuals_line(program, typed, expected):
    name = program.replace("-", "_")
    script = f"""eval "$(_{name.upper()}_COMPLETE=bash_source {program})"
        COMP_WORDS=({program} {typed}) COMP_CWORD=1
        _{name}_completion {program}; echo "${{COMPREPLY[@]}}"
    """
    env = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=env, text=True) == expected + "\n"

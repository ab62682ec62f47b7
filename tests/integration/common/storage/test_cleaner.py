"""The process that removes an unfinished output, in a program that forks."""

import os
import subprocess
import sys

import pytest
from support.commands import wait_until

FORKS = """
import os, sys
from counterchain.common.storage.staging import Staging

staging = Staging("out", named=True)
if not os.fork():
    sys.stdin.read()
elif sys.argv[1] == "closes":
    staging.close()
os._exit(0)
"""


@pytest.mark.parametrize("ending", ["closes", "dies"])
def test_a_fork_that_lives_on_holds_nothing_up(tmp_path, ending):
    program = [sys.executable, "-c", FORKS, ending]
    with subprocess.Popen(program, cwd=tmp_path, stdin=subprocess.PIPE) as parent:
        assert parent.wait(30) == 0
        wait_until(lambda: not os.listdir(tmp_path))

"""An older ssh, played by a script. tests/system has the real one."""

import os

from counterchain.coordinator.deploy import ssh

OPENSSH_8 = """#!/bin/sh
case "$*" in
    -G*) printf 'hostname lab\\nremotecommand tmux attach\\n' ;;
    *SessionType* | *StdinNull* | *ForkAfter*) echo "Bad configuration option" >&2; exit 255 ;;
    *-oRemoteCommand=none*) echo 'counterchain-agent {"result": "done"}' ;;
    *) echo "Cannot execute command-line and remote command." >&2; exit 255 ;;
esac
"""


def test_ssh_is_given_only_the_options_that_it_knows(tmp_path, monkeypatch):
    (tmp_path / "ssh").write_text(OPENSSH_8)
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert ssh.call("lab", "describe") == "done"

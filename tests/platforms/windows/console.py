"""Runs Python in this process's console, and presses Ctrl-C or Ctrl-Break once it has said a line.

It prints the status, and all that was said afterwards. Standard input stays open, and empty.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys


def press(event, command):
    try:
        os.kill(0, event)
    except OSError:  # Wine sends no Ctrl-Break, so start the thread that Windows would start.
        start, routine = (
            ctypes.windll.kernel32.CreateRemoteThread,
            ctypes.windll.kernelbase.CtrlRoutine,
        )
        start.argtypes = [ctypes.c_void_p] * 7
        assert start(int(command._handle), None, 0, routine, event, 0, None)


if __name__ == "__main__":
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # Ignoring Ctrl-C is inherited.
    for number in signal.SIGINT, signal.SIGBREAK:
        signal.signal(number, lambda *_: None)
    pipes = dict.fromkeys(["stdin", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, *sys.argv[2:]], **pipes, text=True) as command:
        try:
            command.stderr.readline()
            press(int(sys.argv[1]), command)
            command.wait(30)
        finally:
            command.kill()
        print(json.dumps([command.wait(), command.stderr.read()]))

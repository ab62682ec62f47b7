"""Runs a script that, on SIGUSR1, signals its process group from inside a destructor.

Python drops whatever a destructor raises, and so the exception that the signal's handler raises.
Usage: swallowing.py SIGNAL SCRIPT ARGUMENT...
"""

import os
import runpy
import signal
import sys


class Garbage:
    def __del__(self):
        os.killpg(0, number)
        signal.pthread_sigmask(signal.SIG_BLOCK, [])  # This runs the handlers that are due.


_, name, *sys.argv = sys.argv
number = signal.Signals[name]
signal.signal(signal.SIGUSR1, lambda *_: Garbage())
runpy.run_path(sys.argv[0], run_name="__main__")
